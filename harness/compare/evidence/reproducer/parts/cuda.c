#include <dlfcn.h>

// CUDA's driver API, loaded at run time so that no toolkit is needed.
int cuInit(unsigned), cuDeviceGetCount(int*), cuDeviceGet(int*, int), cuDriverGetVersion(int*);
int cuDeviceGetName(char*, int, int), cuDeviceGetAttribute(int*, int, int);
int cuDevicePrimaryCtxRetain(void**, int), cuCtxSetCurrent(void*), cuCtxSynchronize(void);
int cuModuleLoadDataEx(void**, const void*, unsigned, int*, void**);
int cuModuleGetFunction(void**, void*, const char*), cuFuncGetAttribute(int*, int, void*);
int cuMemAlloc_v2(void**, size_t), cuMemFree_v2(void*);
int cuMemcpyHtoD_v2(void*, const void*, size_t), cuMemcpyDtoH_v2(void*, void*, size_t);
int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**,
                   void**);
enum { MAX_THREADS_PER_BLOCK = 0, MAX_SHARED_MEMORY_PER_BLOCK = 8, NOT_FOUND = 500 };

static void *driver, *kernel, *arguments[16];
static int device, argument_count;
static unsigned shared_bytes;

#define TRY(name, ...)                                                    \
    {                                                                     \
        __typeof__(name)* call = (__typeof__(name)*)dlsym(driver, #name); \
        const int status = call ? call(__VA_ARGS__) : NOT_FOUND;          \
        if (status != 0) {                                                \
            fprintf(stderr, "CUDA status %d from %s\n", status, #name);   \
            exit(2);                                                      \
        }                                                                 \
    }

static int open_device(const char* wanted) {
    int count, version;
    if (!(driver = dlopen("libcuda.so.1", RTLD_NOW))) {
        fprintf(stderr, "%s\n", dlerror());
        exit(2);
    }
    TRY(cuInit, 0)
    TRY(cuDriverGetVersion, &version)
    TRY(cuDeviceGetCount, &count)
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        char name[256];
        void* context;
        TRY(cuDeviceGet, &device, ordinal)
        TRY(cuDeviceGetName, name, sizeof name, device)
        if (strstr(name, wanted)) {
            printf("%s, driver for CUDA %d.%d\n", name, version / 1000, version % 1000 / 10);
            TRY(cuDevicePrimaryCtxRetain, &context, device)
            TRY(cuCtxSetCurrent, context)
            return 1;
        }
    }
    return 0;
}

void build(const char* text, const char* kernel_name, const char* options) {
    void* module;
    int threads, bytes;
    (void)options;  // the PTX was made with them
    TRY(cuModuleLoadDataEx, &module, text, 0, NULL, NULL)
    TRY(cuModuleGetFunction, &kernel, module, kernel_name)
    TRY(cuFuncGetAttribute, &threads, MAX_THREADS_PER_BLOCK, kernel)
    TRY(cuDeviceGetAttribute, &bytes, MAX_SHARED_MEMORY_PER_BLOCK, device)
    largest_group = threads;
    local_bytes = bytes;
}

void* upload(const void* data, size_t bytes) {
    void* buffer;
    TRY(cuMemAlloc_v2, &buffer, bytes)
    TRY(cuMemcpyHtoD_v2, buffer, data, bytes)
    return buffer;
}

void download(void* buffer, void* data, size_t bytes) {
    TRY(cuMemcpyDtoH_v2, data, buffer, bytes)
    TRY(cuMemFree_v2, buffer)
}

// The kernel takes local memory as an offset into the launch's shared memory.
void add_argument(void* value, size_t bytes) {
    static uint64_t offset = 0;
    arguments[argument_count++] = value ? value : &offset;
    shared_bytes += value ? 0 : bytes;
}

void launch(size_t items, size_t group) {
    group = group ? group : items % 256 == 0 ? 256 : 1;
    TRY(cuLaunchKernel, kernel, items / group, 1, 1, group, 1, 1, shared_bytes, NULL, arguments, NULL)
    TRY(cuCtxSynchronize, )
    argument_count = shared_bytes = 0;
}
