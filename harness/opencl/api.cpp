#include "opencl/api.hpp"

#include <fmt/format.h>

#include <map>

#include "model/error.hpp"

namespace tickproof {

std::string status_name(cl_int status) {
#define TICKPROOF_STATUS(name) \
    { name, #name }
    static const std::map<cl_int, const char*> names{
        TICKPROOF_STATUS(CL_DEVICE_NOT_FOUND),
        TICKPROOF_STATUS(CL_DEVICE_NOT_AVAILABLE),
        TICKPROOF_STATUS(CL_COMPILER_NOT_AVAILABLE),
        TICKPROOF_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE),
        TICKPROOF_STATUS(CL_OUT_OF_RESOURCES),
        TICKPROOF_STATUS(CL_OUT_OF_HOST_MEMORY),
        TICKPROOF_STATUS(CL_BUILD_PROGRAM_FAILURE),
        TICKPROOF_STATUS(CL_MAP_FAILURE),
        TICKPROOF_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        TICKPROOF_STATUS(CL_INVALID_VALUE),
        TICKPROOF_STATUS(CL_INVALID_QUEUE_PROPERTIES),
        TICKPROOF_STATUS(CL_INVALID_COMMAND_QUEUE),
        TICKPROOF_STATUS(CL_INVALID_BUILD_OPTIONS),
        TICKPROOF_STATUS(CL_INVALID_KERNEL_NAME),
        TICKPROOF_STATUS(CL_INVALID_ARG_INDEX),
        TICKPROOF_STATUS(CL_INVALID_ARG_VALUE),
        TICKPROOF_STATUS(CL_INVALID_ARG_SIZE),
        TICKPROOF_STATUS(CL_INVALID_KERNEL_ARGS),
        TICKPROOF_STATUS(CL_INVALID_WORK_GROUP_SIZE),
        TICKPROOF_STATUS(CL_INVALID_EVENT),
        TICKPROOF_STATUS(CL_INVALID_OPERATION),
        TICKPROOF_STATUS(CL_INVALID_BUFFER_SIZE),
        TICKPROOF_STATUS(CL_PLATFORM_NOT_FOUND_KHR),
    };
#undef TICKPROOF_STATUS
    const auto found = names.find(status);
    return fmt::format("{} ({})", found == names.end() ? "OpenCL error" : found->second, status);
}

void check(cl_int status, const char* call) {
    if (status != CL_SUCCESS) {
        throw Error(fmt::format("call {}", call), status_name(status));
    }
}

}  // namespace tickproof
