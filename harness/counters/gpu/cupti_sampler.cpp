#include <fmt/format.h>

#include "counters/gpu/pm_sampler.hpp"

#ifndef TICKPROOF_CUPTI_LIBRARY

namespace tickproof {

std::unique_ptr<PmSampler> open_pm_sampler(const std::vector<std::string>& /*metrics*/,
                                           const std::optional<Device>& /*device*/) {
    throw GpuCountersRefused(
        Obstacle::library, "this tickproof was built without CUPTI's headers",
        "Install the CUDA toolkit, 12.6 or later, and build again; -DCUDAToolkit_ROOT=DIR says where it is.");
}

}  // namespace tickproof

#else

#include <cuda.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <chrono>
#include <span>
#include <thread>
#include <utility>

#include "counters/gpu/card_state.hpp"
#include "model/units.hpp"
#include "system/libraries.hpp"
#include "system/nearest_names.hpp"
#include "system/time.hpp"

// Calls a CUPTI function by name on its parameter struct, and gives the struct back with the outputs.
#define TICKPROOF_CUPTI(function, Params, ...) \
    call<Params>(#function, Params{.structSize = Params##_STRUCT_SIZE, __VA_ARGS__})

namespace tickproof {
namespace {

// What ends an interval, and how long one can then be.
struct SamplingTrigger {
    CUpti_PmSampling_TriggerMode mode;
    std::uint64_t interval;
    std::int64_t shortest_ns;
    std::int64_t longest_ns;
};

// Only sums over the window are wanted, and each interval costs time to decode, so they are long.
SamplingTrigger trigger_of(const std::string& chip) {
    // These can count only cycles of the system clock, which follows the load: allow 0.1 to 3 GHz.
    if (chip.starts_with("TU") || chip == "GA100") {
        constexpr std::int64_t cycles = 1 << 18;
        return {CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL, cycles, cycles / 3, cycles * 10};
    }
    constexpr std::int64_t interval_ns = 500 * microsecond;
    return {CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL, interval_ns, interval_ns, interval_ns};
}

constexpr std::size_t hardware_buffer_bytes = 256 * mebibyte;

SharedLibrary load_for_counters(const std::vector<std::string>& names, const char* remedy) {
    std::string cause;
    for (const std::string& name : names) {
        try {
            return SharedLibrary(name);
        } catch (const Unsupported& failure) {
            cause = failure.what();
        }
    }
    throw GpuCountersRefused(Obstacle::library, cause, remedy);
}

// CUDA numbers its devices in its own way, so the card is found by its address.
std::size_t cuda_index_of(const std::optional<Device>& device) {
    const SharedLibrary cuda =
        load_for_counters({"libcuda.so.1"}, "GPU counters need an NVIDIA card and its driver.");
    CUdevice index = 0;
    CUresult result = cuda.find<decltype(cuInit)>("cuInit")(0);
    if (result == CUDA_SUCCESS && device) {
        result = cuda.find<decltype(cuDeviceGetByPCIBusId)>("cuDeviceGetByPCIBusId")(
            &index, device->pci_address.c_str());
    }
    if (result != CUDA_SUCCESS) {
        throw GpuCountersRefused(
            Obstacle::hardware,
            fmt::format("CUDA does not offer this device (error {})", static_cast<int>(result)),
            "GPU counters need an NVIDIA card.");
    }
    return static_cast<std::size_t>(index);
}

GpuCountersRefused explain_refusal(CUptiResult result, const std::string& cause,
                                   const std::optional<Device>& device) {
    switch (result) {
        case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
            return {
                Obstacle::permission, cause,
                "Run as root, or have the nvidia module loaded with NVreg_RestrictProfilingToAdminUsers=0."};
        case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
            return {Obstacle::permission, cause, "Have profiling enabled for this vGPU in the hypervisor."};
        case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
            return {Obstacle::hardware, cause, "Count on a whole card, not on a vGPU."};
        case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
            return {Obstacle::hardware, cause, "Count on a card with confidential computing off."};
        case CUPTI_ERROR_OUT_OF_MEMORY:
            return {Obstacle::hardware, cause, "Count over a shorter run, with 256 MiB of memory free."};
        default:
            break;
    }
    if (result == CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED ||
        (device && read_card_state(*device).value_or(CardState{}).mig)) {
        return {
            Obstacle::hardware, cause,
            "The card is in MIG mode, and the sampler counts for a whole card. Use another card, or have an "
            "administrator run `nvidia-smi -i CARD -mig 0`."};
    }
    return {
        Obstacle::hardware, cause,
        "PM sampling needs a Turing or later card, metrics that fit one pass, and no other profiler (Nsight, "
        "DCGM) on the card."};
}

class CuptiSampler : public PmSampler {
public:
    CuptiSampler(const std::vector<std::string>& metrics, const std::optional<Device>& device)
        : metrics_(metrics),
          device_(device),
          index_(cuda_index_of(device)),
          cupti_(
              load_for_counters({TICKPROOF_CUPTI_LIBRARY, TICKPROOF_CUPTI_FOLDER "/" TICKPROOF_CUPTI_LIBRARY},
                                "Put the CUDA toolkit's library folder on LD_LIBRARY_PATH.")) {
        for (const std::string& metric : metrics_) {
            names_.push_back(metric.c_str());
        }
        try {
            TICKPROOF_CUPTI(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
            ask_what_the_chip_offers();
            open_host();
            config_ = config_image();
            enable();
        } catch (const GpuCountersRefused&) {
            release();
            throw;
        }
    }
    CuptiSampler(const CuptiSampler&) = delete;
    CuptiSampler& operator=(const CuptiSampler&) = delete;
    ~CuptiSampler() override { release(); }

    void start() override {
        started_ns_ = host_now_ns();
        TICKPROOF_CUPTI(cuptiPmSamplingStart, CUpti_PmSampling_Start_Params, .pPmSamplingObject = sampler_);
        let_an_interval_end();
    }

    std::vector<std::vector<double>> stop() override {
        let_an_interval_end();
        TICKPROOF_CUPTI(cuptiPmSamplingStop, CUpti_PmSampling_Stop_Params, .pPmSamplingObject = sampler_);
        // Records that do not fit the image are lost, so it is made for this window, with room to spare.
        prepare_image(
            static_cast<std::uint32_t>((host_now_ns() - started_ns_) / trigger_.shortest_ns * 9 / 8 + 16));
        return decode();
    }

private:
    template <typename Params>
    Params call(const char* name, Params params) const {
        auto* const function = cupti_.find<CUptiResult(Params*)>(name);
        if (function == nullptr) {
            throw GpuCountersRefused(Obstacle::library, fmt::format("this CUPTI lacks {}", name),
                                     "Install CUDA 12.6 or later.");
        }
        if (const CUptiResult result = function(&params); result != CUPTI_SUCCESS) {
            refuse(name, result);
        }
        return params;
    }

    [[noreturn]] void refuse(const char* name, CUptiResult result) const {
        const char* text = "an unknown error";
        cupti_.find<decltype(cuptiGetResultString)>("cuptiGetResultString")(result, &text);
        throw explain_refusal(result, fmt::format("{} gave {}", name, text), device_);
    }

    // The interval that is open at the stop is lost, and the first also holds all since the previous stop.
    void let_an_interval_end() const {
        std::this_thread::sleep_for(std::chrono::nanoseconds(2 * trigger_.longest_ns));
    }

    void ask_what_the_chip_offers() {
        chip_ =
            TICKPROOF_CUPTI(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, .deviceIndex = index_)
                .pChipName;
        trigger_ = trigger_of(chip_);
        auto query = TICKPROOF_CUPTI(cuptiPmSamplingGetCounterAvailability,
                                     CUpti_PmSampling_GetCounterAvailability_Params, .deviceIndex = index_);
        availability_.resize(query.counterAvailabilityImageSize);
        query.pCounterAvailabilityImage = availability_.data();
        call("cuptiPmSamplingGetCounterAvailability", query);
    }

    void close_host() {
        if (host_ != nullptr) {
            TICKPROOF_CUPTI(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params,
                            .pHostObject = std::exchange(host_, nullptr));
        }
    }

    void open_host() {
        close_host();
        host_ = TICKPROOF_CUPTI(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                                .profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING, .pChipName = chip_.c_str(),
                                .pCounterAvailabilityImage = availability_.data())
                    .pHostObject;
    }

    void add_metrics(std::span<const char*> names) {
        TICKPROOF_CUPTI(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
                        .pHostObject = host_, .ppMetricNames = names.data(), .numMetrics = names.size());
    }

    std::vector<std::string> known_metrics() const {
        std::vector<std::string> names;
        for (const auto& [type, suffix] :
             {std::pair{CUPTI_METRIC_TYPE_COUNTER, ".sum"}, {CUPTI_METRIC_TYPE_RATIO, ".pct"}}) {
            const auto known =
                TICKPROOF_CUPTI(cuptiProfilerHostGetBaseMetrics, CUpti_Profiler_Host_GetBaseMetrics_Params,
                                .pHostObject = host_, .metricType = type);
            for (const char* base : std::span(known.ppMetricNames, known.numMetrics)) {
                names.push_back(std::string(base) + suffix);
            }
        }
        return names;
    }

    // A host that has refused one metric refuses all, so each is put to a new one.
    void require_known(const char*& name) {
        open_host();
        try {
            add_metrics({&name, 1});
        } catch (const GpuCountersRefused&) {
            throw GpuCountersRefused(
                Obstacle::hardware, fmt::format("this card cannot sample a metric named {}", name),
                fmt::format("The nearest are {}.", fmt::join(nearest_names(name, known_metrics()), ", ")),
                name);
        }
    }

    std::vector<std::uint8_t> config_image() {
        // In one call, since each call is given passes of its own, and the sampler has only one.
        try {
            add_metrics(names_);
        } catch (const GpuCountersRefused&) {
            for (const char*& name : names_) {
                require_known(name);
            }
            throw;
        }
        std::vector<std::uint8_t> image(TICKPROOF_CUPTI(cuptiProfilerHostGetConfigImageSize,
                                                        CUpti_Profiler_Host_GetConfigImageSize_Params,
                                                        .pHostObject = host_)
                                            .configImageSize);
        TICKPROOF_CUPTI(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
                        .pHostObject = host_, .configImageSize = image.size(), .pConfigImage = image.data());
        return image;
    }

    void enable() {
        sampler_ =
            TICKPROOF_CUPTI(cuptiPmSamplingEnable, CUpti_PmSampling_Enable_Params, .deviceIndex = index_)
                .pPmSamplingObject;
        TICKPROOF_CUPTI(cuptiPmSamplingSetConfig, CUpti_PmSampling_SetConfig_Params,
                        .pPmSamplingObject = sampler_, .configSize = config_.size(),
                        .pConfig = config_.data(), .hardwareBufferSize = hardware_buffer_bytes,
                        .samplingInterval = trigger_.interval, .triggerMode = trigger_.mode);
    }

    void prepare_image(std::uint32_t intervals) {
        image_.resize(TICKPROOF_CUPTI(cuptiPmSamplingGetCounterDataSize,
                                      CUpti_PmSampling_GetCounterDataSize_Params,
                                      .pPmSamplingObject = sampler_, .pMetricNames = names_.data(),
                                      .numMetrics = names_.size(), .maxSamples = intervals)
                          .counterDataSize);
        TICKPROOF_CUPTI(cuptiPmSamplingCounterDataImageInitialize,
                        CUpti_PmSampling_CounterDataImage_Initialize_Params, .pPmSamplingObject = sampler_,
                        .counterDataSize = image_.size(), .pCounterData = image_.data());
    }

    // Every interval but the first.
    std::vector<std::vector<double>> decode() {
        const auto decoded = TICKPROOF_CUPTI(
            cuptiPmSamplingDecodeData, CUpti_PmSampling_DecodeData_Params, .pPmSamplingObject = sampler_,
            .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size());
        if (decoded.overflow != 0 ||
            decoded.decodeStopReason == CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL) {
            throw GpuCountersRefused(Obstacle::hardware, "the sampler's buffer overflowed",
                                     "Count over a shorter run.");
        }
        const auto info =
            TICKPROOF_CUPTI(cuptiPmSamplingGetCounterDataInfo, CUpti_PmSampling_GetCounterDataInfo_Params,
                            .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size());
        std::vector<std::vector<double>> intervals;
        for (std::size_t interval = 1; interval < info.numCompletedSamples; ++interval) {
            TICKPROOF_CUPTI(
                cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
                .pHostObject = host_, .pCounterDataImage = image_.data(),
                .counterDataImageSize = image_.size(), .rangeIndex = interval, .ppMetricNames = names_.data(),
                .numMetrics = names_.size(), .pMetricValues = intervals.emplace_back(names_.size()).data());
        }
        return intervals;
    }

    void release() noexcept {
        try {
            if (sampler_ != nullptr) {
                TICKPROOF_CUPTI(cuptiPmSamplingDisable, CUpti_PmSampling_Disable_Params,
                                .pPmSamplingObject = sampler_);
            }
            close_host();
        } catch (const std::exception&) {
            // The driver frees the sampler with the process.
        }
    }

    std::vector<std::string> metrics_;
    std::vector<const char*> names_;
    std::optional<Device> device_;
    std::size_t index_;
    SharedLibrary cupti_;
    std::string chip_;
    SamplingTrigger trigger_{};
    std::vector<std::uint8_t> availability_;
    std::vector<std::uint8_t> config_;  // CUPTI keeps a pointer to it, and reads it again when it decodes
    std::vector<std::uint8_t> image_;
    CUpti_Profiler_Host_Object* host_ = nullptr;
    CUpti_PmSampling_Object* sampler_ = nullptr;
    std::int64_t started_ns_ = 0;
};

}  // namespace

std::unique_ptr<PmSampler> open_pm_sampler(const std::vector<std::string>& metrics,
                                           const std::optional<Device>& device) {
    return std::make_unique<CuptiSampler>(metrics, device);
}

}  // namespace tickproof

#endif
