#include "device/cuda/backend.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "device/cuda/objects.hpp"
#include "device/cuda/stream.hpp"
#include "model/clean_text.hpp"

namespace tickproof::cuda {
namespace {

std::string text_of(const Call<char*, int, int>& query, int device) {
    std::array<char, 256> text{};
    query(text.data(), text.size() - 1, device);
    return text.data();
}

Device describe_card(int ordinal) {
    int card = 0;
    int version = 0;
    std::size_t memory_bytes = 0;
    Uuid uuid{};
    api().cuDeviceGet(&card, ordinal);
    api().cuDriverGetVersion(&version);
    api().cuDeviceTotalMem_v2(&memory_bytes, card);
    api().cuDeviceGetUuid_v2(&uuid, card);
    const std::string library = library_at(api().cuInit.address());
    const std::string api_version = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
    // No call gives the driver's own version, but its file is named for it.
    const std::string release = library_release(library);
    return {.device_index = ordinal,
            .kind = DeviceKind::gpu,
            .name = text_of(api().cuDeviceGetName, card),
            .vendor = "NVIDIA Corporation",
            .platform = "CUDA driver API",
            .version = fmt::format("{}, compute capability {}.{}", api_version,
                                   device_attribute(device_capability_major, card),
                                   device_attribute(device_capability_minor, card)),
            .driver_version = release.empty() ? api_version : release,
            .library = library,
            .pci_address = boost::to_lower_copy(text_of(api().cuDeviceGetPCIBusId, card)),
            .uuid = uuid_text(uuid.bytes),
            .compute_units = device_attribute(device_multiprocessors, card),
            .memory_bytes = static_cast<std::int64_t>(memory_bytes),
            // CUDA has no such limit. This is the one of NVIDIA's OpenCL, so both APIs get the same sizes.
            .max_buffer_bytes = static_cast<std::int64_t>(memory_bytes / 4),
            // The manual of cuEventElapsedTime says "around 0.5 microseconds".
            .claimed_tick_ns = 500,
            .api = cuda_api,
            .capabilities = {.stamps = false, .map = false}};
}

Inventory list_cards(const std::string& requested_library) {
    Inventory inventory;
    try {
        api().cuInit(0);
        int count = 0;
        api().cuDeviceGetCount(&count);
        for (int ordinal = 0; ordinal < count; ++ordinal) {
            inventory.devices.push_back(describe_card(ordinal));
        }
    } catch (const Error& error) {
        inventory.failure = error.what();
        inventory.remedy = error.remedy();
    } catch (const std::runtime_error& other) {
        inventory.failure = fmt::format("cannot list CUDA's devices: {}", other.what());
    }
    if (!requested_library.empty()) {
        inventory.requested_library = mapped_library(requested_library);
        inventory.requested_failure = load_failure(requested_library);
    }
    return inventory;
}

// Every worker proves that it has the library and the card that were listed.
int find_card(const Device& listed) {
    api().cuInit(0);
    const Device now = describe_card(listed.device_index);
    if (valid_utf8(now.library) != valid_utf8(listed.library) || now.uuid != listed.uuid) {
        throw Error("open " + listed.name, "the driver no longer lists it");
    }
    int card = 0;
    api().cuDeviceGet(&card, listed.device_index);
    return card;
}

class PinnedHostMemory final : public HostBlock {
public:
    explicit PinnedHostMemory(std::size_t bytes) : memory_(create(api().cuMemHostAlloc, bytes, 0)) {}
    void* data() const override { return memory_.get(); }

private:
    Owned<void> memory_;
};

// The card's primary context, which the CUDA runtime uses too. It lasts as long as the process.
class PrimaryContext final : public DeviceContext {
public:
    explicit PrimaryContext(int card) : card_(card) {
        api().cuDevicePrimaryCtxRetain(&context_, card);
        api().cuCtxSetCurrent(context_);
        mark_created();
    }

    DeviceLimits limits() const override {
        const auto limit = [this](int attribute) {
            return static_cast<std::size_t>(device_attribute(attribute, card_));
        };
        return {limit(device_largest_block),
                {limit(device_largest_block_x), limit(device_largest_block_y), limit(device_largest_block_z)},
                limit(device_shared_memory),
                limit(device_l2_bytes),
                true};
    }

    std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
        return std::make_unique<DeviceMemory>(bytes);
    }
    std::unique_ptr<HostBlock> pin(std::size_t bytes) override {
        return std::make_unique<PinnedHostMemory>(bytes);
    }

    std::unique_ptr<Kernel> kernel(const std::string& file, const std::string& name,
                                   const std::string& options) override {
        // With one more, only one block of the tiled product would fit a multiprocessor.
        constexpr unsigned most_registers = 128;
        const char* ptx = built_in_ptx(file, options);
        return modules_.try_emplace(ptx, ptx, most_registers).first->second.kernel(name);
    }

    std::unique_ptr<KernelProgram> build(const ProgramSource& source) override {
        if (!source.cuda_cpp) {
            return std::make_unique<Module>(source.text.c_str());
        }
        return std::make_unique<Module>(
            compile(source, 10 * device_attribute(device_capability_major, card_) +
                                device_attribute(device_capability_minor, card_)));
    }

    Queue& queue(TimingMethod method, int index) override {
        return streams_.try_emplace({method, index}, context_, method).first->second;
    }

    std::unique_ptr<EventSlots> reserve_events(std::size_t count) override {
        return make_event_slots(context_, count);
    }

    void drain() noexcept override {
        for (const auto& [key, stream] : streams_) {
            driver_.cuStreamSynchronize.status(stream.handle());
        }
    }

    std::optional<std::uint64_t> device_timer() override { return std::nullopt; }

private:
    const Driver& driver_ = api();
    int card_;
    CUctx_st* context_ = nullptr;
    std::map<const char*, Module> modules_;
    std::map<std::pair<TimingMethod, int>, Stream> streams_;
};

}  // namespace

Backend backend() {
    return {.api = cuda_api,
            .list_devices = list_cards,
            .load_driver = [](const Device& /*device*/) { api().cuInit(0); },
            .open = [](const Device& device) -> std::unique_ptr<DeviceContext> {
                return std::make_unique<PrimaryContext>(find_card(device));
            },
            .explain = [](const std::exception& /*failure*/) { return std::string(); }};
}

CUstream_st* untimed_stream(DeviceContext& context) {
    return dynamic_cast<Stream&>(context.native().untimed_queue()).handle();
}

}  // namespace tickproof::cuda
