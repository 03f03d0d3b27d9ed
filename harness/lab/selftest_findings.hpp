#pragma once

#include "lab/selftest_attempts.hpp"

namespace tickproof::selftest {

// The result, the findings and the table. An attempt with no tries was never run.
Judgement judge_attempts(std::span<const Attempt> attempts, const std::map<std::string, JudgedRun>& controls,
                         std::span<const Unplantable> unplantable);

}  // namespace tickproof::selftest
