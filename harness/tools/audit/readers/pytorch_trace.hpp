#pragma once

#include <string>
#include <string_view>

#include "model/imported.hpp"
#include "model/units.hpp"
#include "tools/audit/readers/unpacked_file.hpp"

namespace tickproof {

// Unpacked. A trace is never held whole, so this only bounds the wait.
constexpr std::uintmax_t largest_trace_bytes = 2 * gibibyte;

// Whether a file that begins so is in Chrome's trace format, as torch.profiler's are.
bool is_chrome_trace(std::string_view beginning);

// `beginning` is what has been taken from the file. Throws Error with the line and the cause.
ImportedFile read_pytorch_trace(std::string beginning, UnpackedFile& rest);

}  // namespace tickproof
