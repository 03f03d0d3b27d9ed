kernel void write_pattern(global uint* words, ulong count, uint seed) {
    const ulong index = get_global_id(0);
    if (index < count) {
        words[index] = pattern_word(seed, index);
    }
}

// Reads one word in every `stride`. No word of a pattern is zero, but the compiler cannot know that.
kernel void touch_pattern(global uint* words, uint stride) {
    const ulong index = get_global_id(0) * stride;
    if (words[index] == 0) {
        words[index] = 1;
    }
}
