#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/error.hpp"
#include "model/judged_run.hpp"
#include "runner/prepare_run.hpp"
#include "system/unused_gpus.hpp"

namespace tickproof::nightly {

// What the drivers offer tonight.
struct Offer {
    std::vector<Device> devices;
    std::optional<Error> failure;     // why there is no device, or none that was asked for
    std::vector<UnusedGpu> unserved;  // left empty when the user chose the device or the driver
};

// All that a night needs of the machine that it runs on.
class Rig {
public:
    // Measures into an empty folder, and judges the run. Throws Error when the folder cannot take it.
    using Measure = std::function<JudgedRun(const std::filesystem::path&)>;

    virtual ~Rig() = default;

    // A broken driver is the offer's failure. Throws Error for a wrong call, or Interrupted.
    virtual Offer survey() = 0;

    // With no suites, the whole plan. Throws Error when the device cannot be run, or Interrupted.
    virtual Measure prepare(const Device& device, const std::vector<std::string>& suites) = 0;

    virtual bool stopping() const = 0;
};

// This machine, through its OpenCL drivers.
class LocalRig : public Rig {
public:
    // Throws Error for a plan that no device could run. From here on an interrupt is caught.
    LocalRig(DeviceOptions device, PlanOptions plan);

    Offer survey() override;
    Measure prepare(const Device& device, const std::vector<std::string>& suites) override;
    bool stopping() const override;

private:
    DeviceOptions device_;
    PlanOptions plan_;
};

}  // namespace tickproof::nightly
