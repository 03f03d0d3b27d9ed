static void* map(cl_mem buffer, cl_map_flags flags, size_t bytes) {
    void* address;
    TRY(address = clEnqueueMapBuffer(queue, buffer, BLOCKING, flags, 0, bytes, 0, NULL, NULL, &status))
    TRY(status = clFinish(queue))
    return address;
}

void* host_memory(size_t bytes) {
    cl_mem buffer;
    if (!PINNED) {
        return poisoned(bytes / 4);
    }
    TRY(buffer = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &status))
    return map(buffer, CL_MAP_READ | CL_MAP_WRITE, bytes);
}

void read_buffer(void* buffer, void* host, size_t bytes) {
    if (MAPPED) {
        void* address = map(buffer, CL_MAP_READ, bytes);
        memcpy(host, address, bytes);
        TRY(status = clEnqueueUnmapMemObject(queue, buffer, address, 0, NULL, NULL))
    } else {
        TRY(status = clEnqueueReadBuffer(queue, buffer, BLOCKING, 0, bytes, host, 0, NULL, NULL))
    }
    TRY(status = clFinish(queue))
}

void write_buffer(void* buffer, const void* host, size_t bytes) {
    if (MAPPED) {
        void* address = memcpy(map(buffer, CL_MAP_WRITE_INVALIDATE_REGION, bytes), host, bytes);
        TRY(status = clEnqueueUnmapMemObject(queue, buffer, address, 0, NULL, NULL))
    } else {
        TRY(status = clEnqueueWriteBuffer(queue, buffer, BLOCKING, 0, bytes, host, 0, NULL, NULL))
    }
    TRY(status = clFinish(queue))
}

void copy_buffer(void* source, void* target, size_t bytes) {
    TRY(status = clEnqueueCopyBuffer(queue, source, target, 0, 0, bytes, 0, NULL, NULL))
    TRY(status = clFinish(queue))
}

void fill_buffer(void* buffer, uint32_t word, size_t bytes) {
    TRY(status = clEnqueueFillBuffer(queue, buffer, &word, sizeof word, 0, bytes, 0, NULL, NULL))
    TRY(status = clFinish(queue))
}
