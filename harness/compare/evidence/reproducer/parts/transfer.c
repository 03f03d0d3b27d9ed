static int is_wrong(void) {
    int wrong = 0;
    for (size_t number = 0; number < COUNT(sizes); ++number) {
        const size_t bytes = sizes[number];
        uint32_t *sent = poisoned(bytes / 4), *received = poisoned(bytes / 4);
        for (size_t at = 0; at <= bytes / 4; ++at) {
            sent[at] = pattern_word(seed, at);
        }
        download(upload(sent, bytes), received, bytes);
        for (size_t at = 0; at < bytes; ++at) {
            wrong |= differs("byte", at, ((uint8_t*)sent)[at], ((uint8_t*)received)[at]);
        }
        free(sent), free(received);
    }
    return wrong;
}
