#pragma once

#include <ctime>

#include "cli/screen.hpp"
#include "lab/store_status.hpp"

namespace tickproof {

// The answer, a row for each device, and then what is wrong with each that did not pass.
Lines status_summary(const StoreStatus& status, std::time_t now, const Screen& screen);

}  // namespace tickproof
