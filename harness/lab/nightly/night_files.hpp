#pragma once

// What is made from a night once it is stored. A file that cannot be made is logged, and costs nothing else.

#include "lab/config.hpp"
#include "lab/nightly/machine_night.hpp"

namespace tickproof::nightly {

// The JUnit and Prometheus files that the configuration names.
void write_exports(const MachineNight& night, const std::string& host, const Config& config, const Log& log);

// The reports of tonight's runs and verdicts, each device's history, and the store's own pages.
void write_pages(const Setting& setting, const MachineNight& night, const Config& config, bool draw);

// The night's verdict, with its evidence copied into `folder` and named from there. Throws.
Judgement copy_verdict(const LabStore& store, const MachineNight& night, const std::filesystem::path& folder);

}  // namespace tickproof::nightly
