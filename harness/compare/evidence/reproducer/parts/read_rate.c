static int is_wrong(void) {
    enum { READS_AN_ITEM = 16, QUARTERS = 4 };
    int wrong = 0;
    uint32_t* words = poisoned(INPUT_WORDS);
    for (size_t at = 0; at < INPUT_WORDS; ++at) {
        words[at] = pattern_word(seed, at);
    }
    void* input = upload(words, 4 * INPUT_WORDS);
    for (size_t number = 0; number < COUNT(kernels); ++number) {
        build(source, kernels[number].name, options);
        const size_t width = kernels[number].width, group = fitting_group(kernels[number].group);
        const size_t groups = ((size_t)1 << kernels[number].log2_bytes) / 4 / width / READS_AN_ITEM / group;
        uint32_t mask = ((size_t)1 << kernels[number].log2_footprint) / 4 / width - 1;
        uint32_t item_stride = kernels[number].contiguous ? READS_AN_ITEM / QUARTERS : 1;
        uint32_t read_stride = kernels[number].contiguous ? 1 : group, *sums = poisoned(groups);
        void* output = upload(sums, 4 * groups + 4);
        ARGUMENT(input), ARGUMENT(output), ARGUMENT(mask), ARGUMENT(item_stride), ARGUMENT(read_stride);
        launch(groups * group, group);
        download(output, sums, 4 * groups);
        for (size_t at = 0; at < groups; ++at) {
            uint32_t expected = 0;
            for (size_t read = 0; read < READS_AN_ITEM; ++read) {
                const size_t vector = (at * READS_AN_ITEM * group & mask) +
                                      read % QUARTERS * (READS_AN_ITEM / QUARTERS) * group +
                                      read / QUARTERS * read_stride;
                for (size_t lane = 0; lane < width; ++lane) {
                    expected += words[vector * width + lane];
                }
            }
            wrong |= differs(kernels[number].name, at, expected, sums[at]);
        }
        free(sums);
    }
    return wrong;
}
