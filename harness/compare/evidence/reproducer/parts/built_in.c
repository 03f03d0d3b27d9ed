// The cases repeat over many work-items, since a driver may vectorise them. Each value has a 64-bit word.
static int is_wrong(void) {
    static uint64_t operands[ITEMS][3], results[ITEMS];
    for (size_t item = 0; item < ITEMS; ++item) {
        for (size_t at = 0; at < OPERANDS; ++at) {
            memcpy(&operands[item][at], &cases[item % COUNT(cases)].operands[at], sizeof(Operand));
        }
    }
    memset(results, 0xEE, sizeof results);
    build(source, "evaluate", "");
    void *input = upload(operands, sizeof operands), *output = upload(results, sizeof results);
    ARGUMENT(input), ARGUMENT(output);
    launch(ITEMS, 0);
    download(output, results, sizeof results);

    int wrong = 0;
    for (size_t number = 0; number < COUNT(cases); ++number) {
        Result seen = 0;
        int right = 1;
        for (size_t item = number; item < ITEMS && right; item += COUNT(cases)) {
            memcpy(&seen, &results[item], sizeof seen);
            right = is_right(seen, cases[number].expected);
        }
        for (size_t at = 0; at < OPERANDS; ++at) {
            printf("%c = %.*Lg, ", "xyz"[at], DIGITS, (long double)cases[number].operands[at]);
        }
        printf("expected %.*Lg, seen %.*Lg: %s\n", DIGITS, (long double)cases[number].expected, DIGITS,
               (long double)seen, right ? "right" : "WRONG");
        wrong |= !right;
    }
    return wrong;
}
