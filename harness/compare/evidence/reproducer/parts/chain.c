static int is_wrong(void) {
    int wrong = 0;
    build(source, "chain", options);
    for (size_t number = 0; number < COUNT(sizes); ++number) {
        uint32_t slot = 0, steps = sizes[number], start = seed | 1, store = 1, expected = start;
        uint64_t result[3] = {0};
        void* output = upload(result, sizeof result);
        ARGUMENT(output), ARGUMENT(slot), ARGUMENT(steps), ARGUMENT(start), ARGUMENT(store);
        launch(1, 1);
        download(output, result, sizeof result);
        for (uint32_t step = 0; step < steps; ++step) {
            expected = scramble(expected);
        }
        wrong |= differs("after step", steps, expected, result[0]);
    }
    return wrong;
}
