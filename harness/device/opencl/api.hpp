#pragma once

// The C API, for files that need its types but not the compile time of opencl.hpp.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <string>

namespace tickproof {

// "CL_OUT_OF_RESOURCES (-5)"
std::string status_name(cl_int status);

// Throws Error unless the call succeeded.
void check(cl_int status, const char* call);

}  // namespace tickproof
