static int is_wrong(void) {
    enum { CHAINS = 8, STEPS_A_TURN = 16 };
    int wrong = 0;
    for (size_t number = 0; number < COUNT(kernels); ++number) {
        const uint32_t lanes = kernels[number].width, steps = MULTIPLY_ADDS / CHAINS / lanes;
        const size_t items = kernels[number].items;
        // Reals are multiplied by one, which keeps them whole, and so exact.
        uint32_t turns = steps / STEPS_A_TURN, factor = (Scalar)0.5 ? 1 : seed | 1, addend = 1 + seed % 7;
        uint32_t scale = 1, shift = 0, *sums = poisoned(items);
        const Scalar numbers[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
        build(source, kernels[number].name, options);
        void *input = upload(numbers, sizeof numbers), *output = upload(sums, 4 * items);
        ARGUMENT(input), ARGUMENT(output), ARGUMENT(turns), ARGUMENT(factor), ARGUMENT(addend);
        launch(items, fitting_group(kernels[number].group));
        download(output, sums, 4 * items);
        // All the steps together take x to scale * x + shift.
        for (uint32_t step = 0; step < steps; ++step) {
            scale *= factor;
            shift = shift * factor + addend;
        }
        for (size_t item = 0; item < items; ++item) {
            const uint32_t starts = CHAINS * lanes * (lanes + CHAINS + 2 * (item % 64)) / 2;
            wrong |= differs(kernels[number].name, item, scale * starts + CHAINS * lanes * shift, sums[item]);
        }
        free(sums);
    }
    return wrong;
}
