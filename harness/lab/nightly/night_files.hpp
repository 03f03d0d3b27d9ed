#pragma once

// What is made from a night once it is stored. A file that cannot be made is logged, and costs nothing else.

#include "lab/config.hpp"
#include "lab/nightly/machine_night.hpp"

namespace tickproof::nightly {

// The JUnit and Prometheus files that the configuration names.
void write_exports(const MachineNight& night, const std::string& host, const Config& config, const Log& log);

// The reports of tonight's runs and verdicts, each device's history, and the store's own pages.
void write_pages(const NightContext& context, const MachineNight& night, const Config& config, bool draw);

// The exports and the store's own pages while a night is under way, so that one which never ends leaves its
// failures in them, and no older pass.
void write_progress(const NightContext& context, const std::string& host, const Config& config, bool draw);

// The night's verdict for a vendor, with its evidence copied into `folder` and named from there.
Judgement copy_verdict(const NightContext& context, const MachineNight& night,
                       const std::filesystem::path& folder);

}  // namespace tickproof::nightly
