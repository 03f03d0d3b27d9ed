// The card's side of CUPTI's PM sampling. The host's side, which knows each chip's metrics, is the real
// library's. STAND_IN_CHIP names the chip, STAND_IN_SYSCLK_MHZ is its system clock, and STAND_IN_REFUSAL is
// what enabling the sampler returns. Every metric counts 1 in every interval.
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <dlfcn.h>

#include <algorithm>
#include <chrono>

#include "support/stand_in/settings.hpp"

namespace {

template <typename... Arguments>
CUptiResult real(const char* name, Arguments... arguments) {
    static void* const library = dlopen(REAL_CUPTI, RTLD_NOW | RTLD_LOCAL);
    return reinterpret_cast<CUptiResult (*)(Arguments...)>(dlsym(library, name))(arguments...);
}

std::string chip;
std::chrono::nanoseconds interval;
std::chrono::steady_clock::time_point started;
std::size_t recorded_intervals = 0;
std::size_t room_for_intervals = 0;

}  // namespace

#define FORWARD(function, Params)                             \
    CUptiResult function(std::add_pointer_t<Params> params) { \
        return real(#function, params);                       \
    }
#define ACCEPT(function, Params)    \
    CUptiResult function(Params*) { \
        return CUPTI_SUCCESS;       \
    }

extern "C" {

FORWARD(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params)
FORWARD(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params)
FORWARD(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params)
FORWARD(cuptiProfilerHostGetBaseMetrics, CUpti_Profiler_Host_GetBaseMetrics_Params)
FORWARD(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params)
FORWARD(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params)
ACCEPT(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params)
ACCEPT(cuptiPmSamplingGetCounterAvailability, CUpti_PmSampling_GetCounterAvailability_Params)
ACCEPT(cuptiPmSamplingCounterDataImageInitialize, CUpti_PmSampling_CounterDataImage_Initialize_Params)
ACCEPT(cuptiPmSamplingDisable, CUpti_PmSampling_Disable_Params)

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
    return real("cuptiGetResultString", result, text);
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* params) {
    chip = stand_in_setting("CHIP");
    params->pChipName = chip.c_str();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params* /*params*/) {
    return static_cast<CUptiResult>(stand_in_number("REFUSAL"));
}

// A chip with no system clock set here must be sampled by time.
CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params* params) {
    CUpti_Profiler_Host_GetNumOfPasses_Params passes{
        .structSize = CUpti_Profiler_Host_GetNumOfPasses_Params_STRUCT_SIZE,
        .configImageSize = params->configSize,
        .pConfigImage = const_cast<std::uint8_t*>(params->pConfig)};
    const auto mhz = stand_in_number("SYSCLK_MHZ");
    const bool by_time = params->triggerMode == CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL;
    if (real("cuptiProfilerHostGetNumOfPasses", &passes) != CUPTI_SUCCESS || passes.numOfPasses != 1 ||
        by_time != (mhz == 0)) {
        return CUPTI_ERROR_NOT_SUPPORTED;
    }
    interval =
        std::chrono::nanoseconds(by_time ? params->samplingInterval : params->samplingInterval * 1000 / mhz);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params* /*params*/) {
    started = std::chrono::steady_clock::now();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params* /*params*/) {
    recorded_intervals = (std::chrono::steady_clock::now() - started) / interval;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params* params) {
    params->counterDataSize = room_for_intervals = params->maxSamples;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params* params) {
    params->decodeStopReason = recorded_intervals > room_for_intervals
                                   ? CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL
                                   : CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params* params) {
    params->numCompletedSamples = recorded_intervals;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params* params) {
    std::fill_n(params->pMetricValues, params->numMetrics, 1);
    return CUPTI_SUCCESS;
}

}  // extern "C"
