int cuMemHostAlloc(void**, size_t, unsigned), cuMemsetD32Async(void*, unsigned, size_t, void*);
int cuMemcpyDtoHAsync_v2(void*, void*, size_t, void*), cuMemcpyDtoDAsync_v2(void*, void*, size_t, void*);
int cuMemcpyHtoDAsync_v2(void*, const void*, size_t, void*);

void* host_memory(size_t bytes) {
    void* memory;
    if (!PINNED) {
        return poisoned(bytes / 4);
    }
    TRY(cuMemHostAlloc, &memory, bytes, 0)
    return memory;
}

void read_buffer(void* buffer, void* host, size_t bytes) {
    if (BLOCKING) {
        TRY(cuMemcpyDtoH_v2, host, buffer, bytes)
    } else {
        TRY(cuMemcpyDtoHAsync_v2, host, buffer, bytes, NULL)
    }
    TRY(cuCtxSynchronize, )
}

void write_buffer(void* buffer, const void* host, size_t bytes) {
    if (BLOCKING) {
        TRY(cuMemcpyHtoD_v2, buffer, host, bytes)
    } else {
        TRY(cuMemcpyHtoDAsync_v2, buffer, host, bytes, NULL)
    }
    TRY(cuCtxSynchronize, )
}

void copy_buffer(void* source, void* target, size_t bytes) {
    TRY(cuMemcpyDtoDAsync_v2, target, source, bytes, NULL)
    TRY(cuCtxSynchronize, )
}

void fill_buffer(void* buffer, uint32_t word, size_t bytes) {
    TRY(cuMemsetD32Async, buffer, word, bytes / sizeof word, NULL)
    TRY(cuCtxSynchronize, )
}
