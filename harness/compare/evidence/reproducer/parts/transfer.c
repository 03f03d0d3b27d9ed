// The calls under test, which are at the end of the file. Each waits for its end.
void* host_memory(size_t bytes);
void read_buffer(void* buffer, void* host, size_t bytes);
void write_buffer(void* buffer, const void* host, size_t bytes);
void copy_buffer(void* source, void* target, size_t bytes);
void fill_buffer(void* buffer, uint32_t word, size_t bytes);

static int bytes_differ(const void* expected, const void* seen, size_t bytes) {
    int wrong = 0;
    for (size_t at = 0; at < bytes; ++at) {
        wrong |= differs("byte", at, ((const uint8_t*)expected)[at], ((const uint8_t*)seen)[at]);
    }
    return wrong;
}

static int is_wrong(void) {
    int wrong = 0;
    void* host = host_memory(sizes[COUNT(sizes) - 1]);
    for (size_t number = 0; number < COUNT(sizes); ++number) {
        const size_t bytes = sizes[number];
        uint32_t *sent = poisoned(bytes / 4), *received = poisoned(bytes / 4);
        for (size_t at = 0; at <= bytes / 4; ++at) {
            sent[at] = pattern_word(seed, FILLS ? 0 : at);
        }
        void *source = upload(sent, bytes), *target = upload(received, bytes);
        if (READS) {
            read_buffer(source, memcpy(host, received, bytes), bytes);
            wrong |= bytes_differ(sent, host, bytes);
        }
        if (WRITES) {
            write_buffer(target, memcpy(host, sent, bytes), bytes);
        } else if (COPIES) {
            copy_buffer(source, target, bytes);
        } else if (FILLS) {
            fill_buffer(target, sent[0], bytes);
        }
        download(target, received, bytes);
        wrong |= (WRITES || COPIES || FILLS) && bytes_differ(sent, received, bytes);
        download(source, received, bytes);
        free(sent), free(received);
    }
    return wrong;
}
