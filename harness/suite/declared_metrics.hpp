#pragma once

#include "suite/suite.hpp"

namespace tickproof {

// The suite's metrics, from its findings. One that was not measured stays in the list, without values, so
// that a comparison sees it go missing.
Metrics declared_metrics(const Suite& suite, const Findings& findings);

}  // namespace tickproof
