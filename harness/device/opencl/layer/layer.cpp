#include "device/opencl/layer/layer.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <exception>
#include <string>

#pragma GCC visibility push(default)
#include <CL/cl_layer.h>
#pragma GCC visibility pop

namespace tickproof::layers {
namespace {

cl_icd_dispatch next_table;
cl_icd_dispatch own_table;
constexpr cl_uint table_entries = sizeof(cl_icd_dispatch) / sizeof(void*);

}  // namespace

const cl_icd_dispatch& next() {
    return next_table;
}

cl_int answer(const void* value, std::size_t size, std::size_t capacity, void* out, std::size_t* size_out) {
    if (out != nullptr) {
        if (capacity < size) {
            return CL_INVALID_VALUE;
        }
        std::memcpy(out, value, size);
    }
    if (size_out != nullptr) {
        *size_out = size;
    }
    return CL_SUCCESS;
}

bool is_profiled(cl_command_queue queue) {
    cl_command_queue_properties properties = 0;
    next().clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
    return (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
}

std::int64_t now_ns() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace tickproof::layers

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
    using namespace tickproof::layers;
    if (param_name == CL_LAYER_API_VERSION) {
        const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
        return answer(&version, sizeof version, param_value_size, param_value, param_value_size_ret);
    }
    if (param_name == CL_LAYER_NAME) {
        const std::string name(layer_name());
        return answer(name.c_str(), name.size() + 1, param_value_size, param_value, param_value_size_ret);
    }
    return CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
    using namespace tickproof::layers;
    // A layer that is listed twice has one set of tables, and would call itself for ever.
    const bool loaded = next_table.clGetPlatformInfo != nullptr;
    if (loaded || target_dispatch == nullptr || num_entries_ret == nullptr || layer_dispatch_ret == nullptr) {
        return CL_INVALID_VALUE;
    }
    const cl_uint entries = std::min(num_entries, table_entries);
    std::memcpy(&next_table, target_dispatch, entries * sizeof(void*));
    own_table = next_table;
    try {
        install(own_table);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s: %s\n", std::string(layer_name()).c_str(), error.what());
        return CL_INVALID_VALUE;
    }
    *num_entries_ret = entries;
    *layer_dispatch_ret = &own_table;
    return CL_SUCCESS;
}
