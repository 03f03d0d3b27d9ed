#pragma once

#include <string>

#include "runner/survey.hpp"
#include "tools/doctor/checkup.hpp"

namespace tickproof {

// Looks at all that a run with this --device and --icd would need. One part's failure does not hide the
// others, and nothing on the machine is changed.
Diagnosis diagnose(const DeviceOptions& options);

}  // namespace tickproof
