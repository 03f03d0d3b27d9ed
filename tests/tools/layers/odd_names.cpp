// A loader layer under which every device, driver version and kernel has the name in $ODD_NAME.

#include <cstdlib>
#include <cstring>

#include "device/opencl/layer/layer.hpp"

namespace tickproof::layers {
namespace {

template <auto Query, cl_uint... Renamed, typename Handle>
cl_int renamed_info(Handle handle, cl_uint what, std::size_t capacity, void* out, std::size_t* size_out) {
    const char* name = std::getenv("ODD_NAME");
    return name != nullptr && ((what == Renamed) || ...)
               ? answer(name, std::strlen(name) + 1, capacity, out, size_out)
               : (next().*Query)(handle, what, capacity, out, size_out);
}

}  // namespace

std::string_view layer_name() {
    return "odd names";
}

void install(cl_icd_dispatch& table) {
    table.clGetDeviceInfo =
        renamed_info<&cl_icd_dispatch::clGetDeviceInfo, CL_DEVICE_NAME, CL_DRIVER_VERSION>;
    table.clGetKernelInfo = renamed_info<&cl_icd_dispatch::clGetKernelInfo, CL_KERNEL_FUNCTION_NAME>;
}

}  // namespace tickproof::layers
