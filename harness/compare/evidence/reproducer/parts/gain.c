static int is_wrong(void) {
    int wrong = 0;
    build(source, "gain", options);
    const size_t group = fitting_group(256);
    for (size_t number = 0; number < COUNT(sizes); ++number) {
        uint64_t first = 0, count = sizes[number];
        uint32_t factor = 320, *pixels = poisoned(count), *results = poisoned(count);
        for (size_t at = 0; at < count; ++at) {
            pixels[at] = pattern_word(seed, at);
        }
        void *input = upload(pixels, 4 * count), *output = upload(results, 4 * count);
        ARGUMENT(input), ARGUMENT(output), ARGUMENT(first), ARGUMENT(count), ARGUMENT(factor);
        launch((count + group - 1) / group * group, group);
        download(input, pixels, 4 * count);
        download(output, results, 4 * count);
        for (size_t at = 0; at < count; ++at) {
            uint32_t expected = 0;
            for (int shift = 0; shift < 32; shift += 8) {
                const uint32_t channel = (pattern_word(seed, at) >> shift & 255) * factor / 256;
                expected |= (channel < 255 ? channel : 255) << shift;
            }
            wrong |= differs("pixel", at, expected, results[at]);
        }
        free(pixels), free(results);
    }
    return wrong;
}
