uint32_t scramble(uint32_t x) {
    return (x ^ (x >> 15)) * 0x2C1B3C6Du;
}

uint32_t pattern_word(uint32_t start, size_t index) {
    return scramble(scramble((uint32_t)index + start) + 1) | 1;
}

// Words that no right result holds.
uint32_t* poisoned(size_t words) {
    uint32_t* data = malloc(4 * words + 4);
    if (!data) {
        fputs("The host has too little memory.\n", stderr);
        exit(2);
    }
    for (size_t at = 0; at <= words; ++at) {
        data[at] = 0xDEADBEEE;
    }
    return data;
}

// The largest work-group up to this power of two that the kernel allows.
size_t fitting_group(size_t group) {
    return group > largest_group ? fitting_group(group / 2) : group;
}

// Prints the first few wrong results.
int differs(const char* what, size_t index, uint64_t expected, uint64_t seen) {
    static int printed = 0;
    if (seen != expected && printed++ < 8) {
        printf("%s %zu: expected %#llx, seen %#llx: WRONG\n", what, index, (unsigned long long)expected,
               (unsigned long long)seen);
    }
    return seen != expected;
}
