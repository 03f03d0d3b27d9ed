#include "device/cuda/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace tickproof::cuda {
namespace {

struct Explanation {
    int status;
    const char* meaning;
    const char* remedy;
};

constexpr std::array explanations{
    Explanation{error_stub_library, "libcuda.so.1 is the toolkit's stub, not a driver",
                "Take the toolkit's `stubs` folder out of LD_LIBRARY_PATH."},
    Explanation{error_device_unavailable, "the card admits one process, and another has it",
                "Wait for that process; `nvidia-smi -q -d COMPUTE` shows the compute mode."},
    Explanation{
        error_no_device, "the driver sees no card",
        "Check CUDA_VISIBLE_DEVICES, and that `nvidia-smi -L` lists one. A card in MIG mode also needs "
        "a GPU instance and a compute instance."},
    Explanation{
        error_no_jit_compiler, "the driver found no PTX compiler of its own version",
        "Put the matching libnvidia-ptxjitcompiler.so beside libcuda.so.1; on Debian it is the package "
        "libnvidia-ptxjitcompiler1."},
    Explanation{error_ptx_too_new, "the PTX is newer than the driver",
                "Upgrade the driver, or compile for an older version of PTX."},
    Explanation{error_jit_disabled, "compiling PTX is turned off", "Run `unset CUDA_DISABLE_PTX_JIT`."},
    Explanation{error_system_not_ready, "the system is not ready",
                "With NVSwitch, start nvidia-fabricmanager. With confidential computing, attest the card, "
                "which sets it ready."},
    Explanation{error_driver_mismatch, "libcuda.so.1 and the kernel module are of different versions",
                "Reboot after a driver upgrade, or take another version's folder out of LD_LIBRARY_PATH."},
    Explanation{error_no_forward_compatibility,
                "this card cannot use a libcuda.so.1 that is newer than the kernel module",
                "Only data-centre cards can. Use the library that came with the kernel module."},
    Explanation{error_unknown, "the driver gives no reason",
                "See that the module nvidia_uvm is loaded, and look for Xid lines in `dmesg`."}};

Driver load() {
    try {
        return {SharedLibrary(library_name)};
    } catch (const Unsupported& reason) {
        throw Error(
            fmt::format("load {}", library_name), reason.what(),
            "Install NVIDIA's driver, which brings it; on Debian, the package libcuda1. No toolkit is "
            "needed.");
    }
}

}  // namespace

bool is_sticky(int status) {
    constexpr std::array single{error_ecc_uncorrectable, error_nvlink_uncorrectable, error_contained,
                                error_illegal_address,   error_launch_timeout,       error_assert};
    return std::ranges::count(single, status) > 0 ||
           (status >= error_hardware_stack && status <= error_launch_failed);
}

void fail(const char* call, int status, const std::string& log) {
    const char* name = nullptr;
    api().cuGetErrorName.status(status, &name);
    const std::string code = fmt::format("{} ({})", name == nullptr ? "an error" : name, status);
    if (is_sticky(status)) {
        throw DeviceLost(fmt::format("{} gave {}, which ends the context", call, code));
    }
    if (status == error_not_supported) {
        throw Unsupported(fmt::format("the driver does not support {}", call));
    }
    const auto* known = std::ranges::find(explanations, status, &Explanation::status);
    const bool explained = known != explanations.end();
    throw Error(fmt::format("call {}", call),
                fmt::format("it gave {}{}{}{}{}", code, explained ? ": " : "",
                            explained ? known->meaning : "", log.empty() ? "" : "\n", log),
                explained ? known->remedy : "");
}

const Driver& api() {
    static const Driver driver = load();
    return driver;
}

int device_attribute(int attribute, int device) {
    int value = 0;
    api().cuDeviceGetAttribute(&value, attribute, device);
    return value;
}

}  // namespace tickproof::cuda
