#include "runner/driver_variables.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

namespace tickproof {
namespace {

constexpr std::string_view variable_prefix = "env.";

// A list, because the rest of an environment may hold secrets.
bool steers_a_driver(std::string_view name) {
    constexpr std::array beginnings{"OPENCL_LAYERS",
                                    "TICKPROOF_FAULT",
                                    "TICKPROOF_INJECT",
                                    "LD_LIBRARY_PATH",
                                    "POCL_",
                                    "RUSTICL_",
                                    "HSA_",
                                    "CUDA_VISIBLE_DEVICES",
                                    "CUDA_DEVICE_",
                                    "CUDA_MODULE_",
                                    "CUDA_LAUNCH_BLOCKING",
                                    "CUDA_CACHE_DISABLE",
                                    "CUDA_DISABLE_",
                                    "CUDA_FORCE_",
                                    "CUDA_SCALE_LAUNCH_QUEUES",
                                    "ROCR_VISIBLE_DEVICES",
                                    "ZE_AFFINITY_MASK"};
    return std::ranges::any_of(beginnings,
                               [&](const char* beginning) { return name.starts_with(beginning); });
}

// Which driver, layers and devices are used. A run records the outcome of these by itself.
bool is_choice(std::string_view name) {
    constexpr auto names = std::to_array<std::string_view>(
        {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "LD_LIBRARY_PATH", "OPENCL_LAYERS", "POCL_DEVICES",
         "ROCR_VISIBLE_DEVICES", "RUSTICL_ENABLE", "TICKPROOF_FAULT", "ZE_AFFINITY_MASK"});
    return std::ranges::count(names, name) > 0;
}

bool is_tuning(std::string_view name) {
    constexpr auto names = std::to_array<std::string_view>(
        {"TICKPROOF_INJECT",
         // CUDA
         "CUDA_CACHE_DISABLE", "CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_DISABLE_PTX_JIT", "CUDA_FORCE_PTX_JIT",
         "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_DATA_LOADING", "CUDA_MODULE_LOADING",
         "CUDA_SCALE_LAUNCH_QUEUES",
         // PoCL
         "POCL_AFFINITY", "POCL_BINARY_SPECIALIZE_WG", "POCL_CACHE_DIR", "POCL_CPU_LOCAL_MEM_SIZE",
         "POCL_CPU_MAX_CU_COUNT", "POCL_CPU_MIN_CU_COUNT", "POCL_CUDA_DISABLE_QUEUE_THREADS",
         "POCL_CUDA_GPU_ARCH", "POCL_DEBUG", "POCL_ENABLE_UNINIT", "POCL_EXTRA_BUILD_FLAGS",
         "POCL_FORCE_PARALLEL_OUTER_LOOP", "POCL_FULL_REPLICATION_THRESHOLD", "POCL_KERNELLIB_NAME",
         "POCL_KERNEL_CACHE", "POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES", "POCL_LLVM_CPU_NAME",
         "POCL_MAX_PTHREAD_COUNT", "POCL_MAX_WORK_GROUP_SIZE", "POCL_MEMORY_LIMIT",
         "POCL_PTHREAD_MIN_THREADS", "POCL_SIGFPE_HANDLER", "POCL_STARTUP_DELAY", "POCL_TRACING",
         "POCL_VECTORIZER_REMARKS", "POCL_WILOOPS_MAX_UNROLL_COUNT", "POCL_WORK_GROUP_METHOD",
         "POCL_WORK_GROUP_SPECIALIZATION",
         // Mesa's rusticl
         "RUSTICL_CL_VERSION", "RUSTICL_DEBUG", "RUSTICL_DEVICE_TYPE", "RUSTICL_FEATURES",
         "RUSTICL_MAX_WORK_GROUPS",
         // ROCm
         "HSA_CU_MASK", "HSA_DISABLE_CACHE", "HSA_ENABLE_INTERRUPT", "HSA_ENABLE_PEER_SDMA",
         "HSA_ENABLE_SDMA", "HSA_FORCE_FINE_GRAIN_PCIE", "HSA_NO_SCRATCH_RECLAIM", "HSA_OVERRIDE_GFX_VERSION",
         "HSA_XNACK"});
    return std::ranges::count(names, name) > 0;
}

}  // namespace

void record_driver_variables(Machine& machine, const Environment& overrides) {
    Environment variables = overrides;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string text = *entry;
        const std::size_t equals = text.find('=');
        variables.try_emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    for (const auto& [name, value] : variables) {
        if (steers_a_driver(name)) {
            machine[std::string(variable_prefix) + name] = value;
        }
    }
}

Environment known_driver_settings(const Machine& machine) {
    Environment variables;
    for (const auto& [key, value] : machine) {
        if (key.starts_with(variable_prefix) && !is_private_variable(key)) {
            variables[key.substr(variable_prefix.size())] = value;
        }
    }
    return variables;
}

VariableKind variable_kind(std::string_view key) {
    if (!key.starts_with(variable_prefix)) {
        return VariableKind::none;
    }
    const std::string_view name = key.substr(variable_prefix.size());
    return is_choice(name)   ? VariableKind::choice
           : is_tuning(name) ? VariableKind::tuning
                             : VariableKind::unknown;
}

bool is_private_variable(std::string_view key) {
    return variable_kind(key) == VariableKind::unknown;
}

}  // namespace tickproof
