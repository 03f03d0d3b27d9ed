#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace tickproof::cuda {

// By file and options: "chain -DOWN_CLOCK". The build writes it; see cmake/ptx.cmake.
const std::map<std::string, const char*>& ptx_table();

// Of kernels/FILE.cl. Throws Error for options that it was not built with.
const char* built_in_ptx(const std::string& file, const std::string& options = {});

// The kernels that the PTX declares, each with the size in bytes of every parameter.
using Entries = std::map<std::string, std::vector<std::size_t>>;
Entries entries_of(std::string_view ptx);

}  // namespace tickproof::cuda
