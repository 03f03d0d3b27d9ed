// Holds tickproof's own declarations against NVIDIA's headers. It passes by compiling.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <cupti_activity.h>

#include <string_view>
#include <type_traits>

#include "device/cuda/calls.hpp"

// The header keeps only the type of this version.
extern "C" std::remove_pointer_t<PFN_cuCtxCreate_v3020> cuCtxCreate_v2;

namespace {

// An enumeration is passed as an int.
template <typename Ours, typename Theirs>
constexpr bool passed_alike() {
    if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
        return passed_alike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
    } else if constexpr (std::is_enum_v<Theirs> || std::is_same_v<Theirs, CUuuid>) {
        return sizeof(Ours) == sizeof(Theirs);
    } else {
        return std::is_same_v<Ours, Theirs>;
    }
}

template <typename... Ours, typename... Theirs>
constexpr bool same_call(void (* /*ours*/)(Ours...), CUresult (* /*theirs*/)(Theirs...)) {
    return (passed_alike<Ours, Theirs>() && ...);
}

// Where the header redirects a name, the bare symbol is an older ABI. cuEventElapsedTime's newer version
// differs only in the errors that it reports, and drivers before 570 lack it.
constexpr bool is_current(std::string_view ours, std::string_view theirs) {
    return ours == theirs || ours == "cuEventElapsedTime";
}

#define EXPANDED(name) #name
#define CHECK_CALL(name, ...)                                                                            \
    static_assert(                                                                                       \
        same_call(static_cast<void (*)(__VA_ARGS__)>(nullptr), static_cast<decltype(&(name))>(nullptr)), \
        #name);                                                                                          \
    static_assert(is_current(#name, EXPANDED(name)), #name);
TICKPROOF_CUDA_CALLS(CHECK_CALL)

#define CHECK_CONSTANT(ours, value, theirs) static_assert((value) == (theirs), #theirs);
TICKPROOF_CUDA_CONSTANTS(CHECK_CONSTANT)

static_assert(!passed_alike<int*, std::size_t*>() && !is_current("cuMemAlloc", "cuMemAlloc_v2"));

using tickproof::cuda::KernelRecord;
static_assert(tickproof::cuda::concurrent_kernel_records == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
static_assert(offsetof(KernelRecord, start_ns) == offsetof(CUpti_ActivityKernel9, start));
static_assert(offsetof(KernelRecord, end_ns) == offsetof(CUpti_ActivityKernel9, end));

}  // namespace
