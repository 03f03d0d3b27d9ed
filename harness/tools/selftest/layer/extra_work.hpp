#pragma once

#include <string>
#include <string_view>

namespace tickproof::layers {

// Rewrites OpenCL C so that each kernel with an integer parameter named `count` takes (factor - 1) times
// that many more dependent steps before it first uses the parameter. Answers do not change. Source with no
// such kernel, or that has been rewritten already, comes back as it was.
std::string with_extra_work(std::string_view source, std::string_view count, double factor);

}  // namespace tickproof::layers
