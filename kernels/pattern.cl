kernel void write_pattern(global uint* words, ulong count, uint seed) {
    const ulong index = get_global_id(0);
    if (index < count) {
        words[index] = pattern_word(seed, index);
    }
}
