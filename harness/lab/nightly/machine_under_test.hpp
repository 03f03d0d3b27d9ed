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
struct DeviceSurvey {
    std::vector<Device> devices;
    std::optional<Error> failure;       // why there is no device, or none that was asked for
    std::optional<Error> cuda_failure;  // the same under CUDA
    std::vector<UnusedGpu> unserved;    // left empty when the user chose the device or the driver
};

// All that a night needs of the machine that it runs on.
class MachineUnderTest {
public:
    // Measures into an empty folder, and judges the run. Throws Error when the folder cannot take it.
    using Measure = std::function<JudgedRun(const std::filesystem::path&)>;

    virtual ~MachineUnderTest() = default;

    // A broken driver is the offer's failure. Throws Error for a wrong call, or Interrupted.
    virtual DeviceSurvey survey() = 0;

    // With the work of `baseline`, which may be empty. Rerun 0 is the night's first run, of the whole plan;
    // the others have only those suites. Throws Error when the device cannot be run, or Interrupted.
    virtual Measure prepare(const Device& device, const Side& baseline,
                            const std::vector<std::string>& suites, std::size_t rerun) = 0;
    // A stored night, by today's rules. Throws Error.
    virtual JudgedRun judge_again(const JudgedRun& summary) const = 0;

    // False where tonight's settings leave that API out, so that the device is not missed.
    virtual bool runs_api_of(const Device& /*device*/) const { return true; }

    virtual bool stopping() const = 0;
};

// This machine, through its drivers.
class LocalMachine : public MachineUnderTest {
public:
    // Throws Error for a plan that no device could run. From here on an interrupt is caught.
    LocalMachine(DeviceOptions device, PlanOptions plan);

    DeviceSurvey survey() override;
    Measure prepare(const Device& device, const Side& baseline, const std::vector<std::string>& suites,
                    std::size_t rerun) override;
    JudgedRun judge_again(const JudgedRun& summary) const override;
    bool runs_api_of(const Device& device) const override { return is_cuda(device) ? cuda_ : opencl_; }
    bool stopping() const override;

private:
    std::optional<Error> survey_api(const std::string& api, std::vector<Device>& devices) const;

    DeviceOptions device_;
    PlanOptions plan_;
    bool opencl_ = true;
    bool cuda_ = true;
};

}  // namespace tickproof::nightly
