enum { CELLS = 13, ROUNDS = 8, MASK = 0x5A3C96E1 };
static int wrong = 0;

// The kernel does every check. This program judges the one that failed.
static void expect(const char* space, const char* name, size_t item, uint32_t expected, uint32_t seen) {
    char full[64];
    snprintf(full, sizeof full, "%s%s", space, name);
    wrong |= strcmp(full, check) == 0 && differs("at work-item", item, expected, seen);
}

static int ascending(const void* one, const void* other) {
    return (*(const uint32_t*)one > *(const uint32_t*)other) -
           (*(const uint32_t*)one < *(const uint32_t*)other);
}

// The order of the work-items is free, so what the atomics return is compared as a set.
static void check_atomics(const char* space, const uint32_t* cells, const uint32_t* returned, size_t items,
                          size_t first, size_t count) {
    const char* names[] = {"add", "sub", "dec", "min", "max", "min", "max", "and", "or", "xor", "inc"};
    uint32_t c[] = {0, 0, 0, ~0u, 0, 0, 0, ~0u, 0, 0, 0}, winner = 0;
    uint32_t *in = poisoned(count), *out = poisoned(count), *tickets = poisoned(count);
    for (size_t at = 0; at < count; ++at) {
        const uint32_t w = in[at] = pattern_word(seed, first + at);
        c[0] += w, c[1] -= w, --c[2], c[7] &= w | MASK, c[8] |= w & MASK, c[9] ^= w, ++c[10];
        c[3] = w < c[3] ? w : c[3], c[5] = (int32_t)w < (int32_t)c[5] ? w : c[5];
        c[4] = w > c[4] ? w : c[4], c[6] = (int32_t)w > (int32_t)c[6] ? w : c[6];
        tickets[at] = returned[first + at], out[at] = returned[items + first + at];
        winner = winner == 0 && returned[2 * items + first + at] == 0 ? first + at + 1 : winner;
    }
    for (size_t cell = 0; cell < COUNT(c); ++cell) {
        expect(space, names[cell], first, c[cell], cells[cell]);
    }
    in[count] = 0, out[count] = cells[11];
    qsort(in, count + 1, 4, ascending), qsort(out, count + 1, 4, ascending),
        qsort(tickets, count, 4, ascending);
    expect(space, "xchg", first + count, in[count], out[count]);
    expect(space, "cmpxchg", first, winner ? winner : first + 1, cells[12]);
    for (size_t at = 0, item = first; at < count; ++at, ++item) {
        expect(space, "inc", item, at, tickets[at]);
        expect(space, "xchg", item, in[at], out[at]);
        expect(space, "cmpxchg", item, winner == 0 || item + 1 == winner ? 0 : winner,
               returned[2 * items + item]);
    }
    free(in), free(out), free(tickets);
}

static void check_sums(const uint32_t* sums, size_t items, size_t first, size_t members, size_t words) {
    uint32_t stored[256] = {0}, relayed[ROUNDS + 1][256];
    for (size_t at = 0; at < words; ++at) {
        stored[at % members] = scramble(stored[at % members]) + pattern_word(seed + first, words - 1 - at);
    }
    for (size_t turn = 0; turn <= ROUNDS; ++turn) {
        for (size_t m = 0; m < members; ++m) {
            relayed[turn][m] = turn == 0 ? pattern_word(seed, first + m)
                                         : scramble(relayed[turn - 1][m]) +
                                               relayed[turn - 1][(members - 2 - m + turn) % members];
        }
    }
    for (size_t m = 0, item = first; m < members; ++m, ++item) {
        expect("", "local_memory", item, stored[m], sums[item]);
        expect("", "barrier_local", item, relayed[ROUNDS][m], sums[items + item]);
        expect("", "barrier_global", item, relayed[ROUNDS][m], sums[2 * items + item]);
    }
}

static int is_wrong(void) {
    build(source, "cooperate", "");
    uint32_t words = (local_bytes / 2 < 16384 ? local_bytes / 2 : 16384) / 4, start = seed, mask = MASK,
             rounds = ROUNDS;
    size_t members = 256;
    while (members > largest_group || members > words) {
        members /= 2;
    }
    const size_t items = members * GROUPS, lengths[] = {CELLS * (GROUPS + 1), 6 * items, 3 * items, items};
    // A race need not show in every launch.
    for (int attempt = 0; attempt < 20 && !wrong; ++attempt) {
        uint32_t* host[4];
        void* buffers[4];
        for (size_t at = 0; at < 4; ++at) {
            host[at] = poisoned(lengths[at]);
            for (size_t cell = 0; at == 0 && cell < lengths[0]; ++cell) {
                host[0][cell] = cell % CELLS == 3 || cell % CELLS == 7 ? ~0u : 0;
            }
            buffers[at] = upload(host[at], 4 * lengths[at]);
            ARGUMENT(buffers[at]);
        }
        add_argument(NULL, 4 * words), ARGUMENT(words), ARGUMENT(start), ARGUMENT(mask), ARGUMENT(rounds);
        launch(items, members);
        for (size_t at = 0; at < 4; ++at) {
            download(buffers[at], host[at], 4 * lengths[at]);
        }
        check_atomics("global_atomic_", host[0], host[1], items, 0, items);
        for (size_t group = 0; group < GROUPS; ++group) {
            check_atomics("local_atomic_", host[0] + CELLS * (group + 1), host[1] + 3 * items, items,
                          group * members, members);
            check_sums(host[2], items, group * members, members, words);
        }
        free(host[0]), free(host[1]), free(host[2]), free(host[3]);
    }
    return wrong;
}
