#pragma once

#include "suite/suite.hpp"

namespace tickproof {

// Marks the suite of the same name as one that runs only on a file given with --workload.
struct FileSuite {
    std::string name;

    // The jobs of the main round, from the job that the file describes.
    Jobs (*plan)(const Job& described, const Profile&) = nullptr;

    // The remedy for a crash, hang, failure or wrong answer, which the user's own code may have caused.
    std::string suspicion;
};

}  // namespace tickproof
