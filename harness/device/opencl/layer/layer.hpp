#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tickproof::layers {

// Each layer defines these two. install() replaces entries of a table that starts as a copy of next().
// If it throws, the message goes to standard error and the layer refuses to load.
std::string_view layer_name();
void install(cl_icd_dispatch& table);

// The next layer, or the driver.
const cl_icd_dispatch& next();

// Answers a clGet*Info query with `size` bytes.
cl_int answer(const void* value, std::size_t size, std::size_t capacity, void* out, std::size_t* size_out);

bool is_profiled(cl_command_queue queue);

// CLOCK_MONOTONIC_RAW.
std::int64_t now_ns();

}  // namespace tickproof::layers
