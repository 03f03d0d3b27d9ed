#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "model/names.hpp"

namespace tickproof {

// Where a whole program's time goes.
enum class Cost { build, allocation, transfer, launch, execution, waiting, host_work };
constexpr std::array<std::string_view, 7> spellings(Cost /*tag*/) {
    return {"build", "allocation", "transfer", "launch", "execution", "waiting", "host_work"};
}

// A program's trial stores host brackets as the series NAME/begin_ns and NAME/end_ns. NAME is a Cost for
// single calls, and this for whole runs.
inline std::string run_series(std::string_view form, std::int64_t size) {
    return std::string(form) + "/" + std::to_string(size);
}
constexpr std::string_view host_form = "host";

// The indices of the trial's samples that are kernels; the others are transfers.
constexpr const char* kernel_samples_series = "kernel_samples";

}  // namespace tickproof
