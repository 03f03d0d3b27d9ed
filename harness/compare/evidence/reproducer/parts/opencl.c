#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_uint arguments;
static cl_int status;

#define TRY(statement)                                                          \
    if ((statement), status != CL_SUCCESS) {                                    \
        fprintf(stderr, "OpenCL status %d from %s\n", (int)status, #statement); \
        exit(2);                                                                \
    }

static int open_device(const char* wanted) {
    cl_platform_id platforms[16] = {0};
    clGetPlatformIDs(COUNT(platforms), platforms, NULL);
    for (size_t p = 0; p < COUNT(platforms) && platforms[p]; ++p) {
        cl_device_id devices[64] = {0};
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, COUNT(devices), devices, NULL);
        for (size_t d = 0; d < COUNT(devices) && (device = devices[d]); ++d) {
            char name[1024] = "", version[1024] = "";
            clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
            clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof version, version, NULL);
            if (strstr(name, wanted)) {
                printf("%s, driver %s\n", name, version);
                TRY(context = clCreateContext(NULL, 1, &device, NULL, NULL, &status))
                TRY(queue = clCreateCommandQueue(context, device, 0, &status))
                return 1;
            }
        }
    }
    return 0;
}

void build(const char* text, const char* kernel_name, const char* options) {
    cl_program program;
    cl_ulong bytes;
    TRY(program = clCreateProgramWithSource(context, 1, &text, NULL, &status))
    TRY(status = clBuildProgram(program, 1, &device, options, NULL, NULL))
    TRY(kernel = clCreateKernel(program, kernel_name, &status))
    TRY(status = clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest_group,
                                          &largest_group, NULL))
    TRY(status = clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof bytes, &bytes, NULL))
    local_bytes = bytes;
}

void* upload(const void* data, size_t bytes) {
    cl_mem buffer;
    TRY(buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status))
    TRY(status = clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL))
    return buffer;
}

void download(void* buffer, void* data, size_t bytes) {
    TRY(status = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL))
    clReleaseMemObject(buffer);
}

void add_argument(void* value, size_t bytes) {
    TRY(status = clSetKernelArg(kernel, arguments++, bytes, value))
}

void launch(size_t items, size_t group) {
    TRY(status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, group ? &group : NULL, 0, NULL, NULL))
    TRY(status = clFinish(queue))
    arguments = 0;
}
