#include "device/opencl/backend.hpp"

#include <fmt/format.h>

#include <cstring>
#include <sstream>

#include "device/opencl/events.hpp"
#include "device/opencl/inventory.hpp"
#include "model/error.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

struct OpenClBuffer final : Buffer {
    explicit OpenClBuffer(cl::Buffer made) : handle(std::move(made)) {}
    cl::Buffer handle;
    std::optional<std::array<std::size_t, 3>> image_sides;
};

// Null for a plain buffer.
const std::size_t* image_sides_of(const Buffer* buffer) {
    const auto& sides = static_cast<const OpenClBuffer*>(buffer)->image_sides;
    return sides ? sides->data() : nullptr;
}

cl::ImageFormat image_format(const ImageShape& shape) {
    // By the channel's bytes: 1, 2 or 4. Zero is no format, which the driver refuses.
    using Types = std::array<cl_channel_type, 3>;
    const bool is_signed = shape.channel == ImageShape::Channel::signed_integer;
    const Types types = shape.channel == ImageShape::Channel::real ? Types{0, CL_HALF_FLOAT, CL_FLOAT}
                        : shape.normalized ? (is_signed ? Types{CL_SNORM_INT8, CL_SNORM_INT16}
                                                        : Types{CL_UNORM_INT8, CL_UNORM_INT16})
                        : is_signed        ? Types{CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32}
                                           : Types{CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32};
    constexpr std::array<cl_channel_order, 3> orders{CL_R, CL_RG, CL_RGBA};
    return {orders.at(shape.channels / 2), types.at(shape.channel_bytes / 2)};
}

// A CL_MEM_ALLOC_HOST_PTR buffer, kept mapped.
class OpenClPinnedMemory final : public HostBlock {
public:
    OpenClPinnedMemory(Session& session, std::size_t bytes)
        : queue_(session.queue()),
          buffer_(session.context(), CL_MEM_ALLOC_HOST_PTR, bytes),
          data_(queue_.enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes)) {}

    // The wait keeps the unmapping out of the next trial.
    ~OpenClPinnedMemory() override {
        clEnqueueUnmapMemObject(queue_(), buffer_(), data_, 0, nullptr, nullptr);
        clFinish(queue_());
    }

    void* data() const override { return data_; }

private:
    cl::CommandQueue queue_;
    cl::Buffer buffer_;
    void* data_;
};

class OpenClKernel final : public Kernel {
public:
    OpenClKernel(cl::Kernel kernel, cl::Device device)
        : kernel_(std::move(kernel)), device_(std::move(device)) {}

    const cl::Kernel& handle() const { return kernel_; }

    void set_bytes(unsigned index, const void* bytes, std::size_t size) override {
        check(clSetKernelArg(kernel_(), index, size, bytes), "clSetKernelArg");
    }

    void set_buffer(unsigned index, const Buffer* buffer) override {
        cl_mem memory = buffer == nullptr ? nullptr : unwrap(*buffer)();
        set_bytes(index, &memory, sizeof(cl_mem));
    }

    void set_local_memory(unsigned index, std::size_t bytes) override { set_bytes(index, nullptr, bytes); }

    void set_sampler(unsigned index, const Sampler& sampler) override {
        constexpr std::array<cl_addressing_mode, 5> modes{CL_ADDRESS_NONE, CL_ADDRESS_CLAMP,
                                                          CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_REPEAT,
                                                          CL_ADDRESS_MIRRORED_REPEAT};
        const cl::Sampler& made = samplers_.emplace_back(
            kernel_.getInfo<CL_KERNEL_CONTEXT>(), sampler.normalized ? CL_TRUE : CL_FALSE,
            modes.at(static_cast<std::size_t>(sampler.address)),
            sampler.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
        set_bytes(index, &made(), sizeof(cl_sampler));
    }

    KernelLimits limits() const override {
        return {kernel_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_),
                kernel_.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device_),
                kernel_.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device_)};
    }

    std::vector<std::optional<KernelParameter>> parameters() const override {
        std::vector<std::optional<KernelParameter>> all(kernel_.getInfo<CL_KERNEL_NUM_ARGS>());
        for (cl_uint index = 0; index < all.size(); ++index) {
            try {
                all[index] = parameter(index);
            } catch (const cl::Error& failure) {
                if (failure.err() != CL_KERNEL_ARG_INFO_NOT_AVAILABLE) {
                    throw;
                }
            }
        }
        return all;
    }

private:
    KernelParameter parameter(cl_uint index) const {
        const auto space = kernel_.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index);
        const std::string type = kernel_.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index);
        const bool image =
            kernel_.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(index) != CL_KERNEL_ARG_ACCESS_NONE &&
            type.find("image") != std::string::npos;
        return {kernel_.getArgInfo<CL_KERNEL_ARG_NAME>(index), type,
                image                                    ? ParameterKind::image
                : type == "sampler_t"                    ? ParameterKind::sampler
                : space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? ParameterKind::scalar
                : space == CL_KERNEL_ARG_ADDRESS_LOCAL   ? ParameterKind::local
                                                         : ParameterKind::buffer};
    }

    cl::Kernel kernel_;
    cl::Device device_;
    std::vector<cl::Sampler> samplers_;
};

class OpenClProgram final : public KernelProgram {
public:
    OpenClProgram(cl::Program program, const Session& session)
        : program_(std::move(program)), session_(session) {}

    std::vector<std::string> kernel_names() const override {
        std::istringstream list(program_.getInfo<CL_PROGRAM_KERNEL_NAMES>());
        std::vector<std::string> names;
        for (std::string name; std::getline(list, name, ';');) {
            names.push_back(name);
        }
        return names;
    }

    std::unique_ptr<Kernel> kernel(const std::string& name) const override {
        return wrap({program_, name.c_str()}, session_);
    }

private:
    cl::Program program_;
    const Session& session_;
};

class OpenClEvents final : public EventSlots {
public:
    explicit OpenClEvents(std::size_t count) : events_(count) {}

    cl_event* place(std::size_t slot) { return &events_[slot](); }

    // A cl::Event is exactly its handle, as opencl.hpp itself relies on.
    void wait(std::size_t count) override {
        check(clWaitForEvents(static_cast<cl_uint>(count), place(0)), "clWaitForEvents");
    }

    bool is_complete(std::size_t slot) const override {
        cl_int status = CL_QUEUED;
        clGetEventInfo(events_[slot](), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
        return status == CL_COMPLETE;
    }

    void read_timing(std::size_t slot, Sample& sample) override {
        sample.stamps = read_stamps(events_[slot]());
    }
    void release(std::size_t slot) override { events_[slot] = cl::Event(); }

private:
    std::vector<cl::Event> events_;
};

// The one call that enqueues each operation.
struct EnqueueCall {
    cl_command_queue queue = nullptr;
    cl_uint waits = 0;
    const cl_event* wait_list = nullptr;
    cl_event* event = nullptr;

    static constexpr std::array<std::size_t, 3> corner{};

    void operator()(const op::Launch& launch) const {
        check(clEnqueueNDRangeKernel(queue, unwrap(*launch.kernel)(), launch.global.dimensions, nullptr,
                                     launch.global.items.data(),
                                     launch.local.dimensions == 0 ? nullptr : launch.local.items.data(),
                                     waits, wait_list, event),
              "clEnqueueNDRangeKernel");
    }

    void operator()(const op::Marker& /*marker*/) const {
        check(clEnqueueMarkerWithWaitList(queue, waits, wait_list, event), "clEnqueueMarkerWithWaitList");
    }

    void operator()(const op::Read& read) const {
        if (read.transport == Transport::mapped) {
            void* address = map(*read.from, read.region, CL_MAP_READ, CL_TRUE, nullptr);
            std::memcpy(read.to, address, read.region.bytes);
            return EnqueueCall{.queue = queue, .event = event}(op::Unmap{read.from, address});
        }
        if (const std::size_t* sides = image_sides_of(read.from)) {
            return check(clEnqueueReadImage(queue, unwrap(*read.from)(), CL_TRUE, corner.data(), sides, 0, 0,
                                            read.to, waits, wait_list, event),
                         "clEnqueueReadImage");
        }
        check(clEnqueueReadBuffer(queue, unwrap(*read.from)(),
                                  read.transport == Transport::blocking ? CL_TRUE : CL_FALSE,
                                  read.region.offset, read.region.bytes, read.to, waits, wait_list, event),
              "clEnqueueReadBuffer");
    }

    void operator()(const op::Write& write) const {
        if (write.transport == Transport::mapped) {
            void* address = map(*write.to, write.region, CL_MAP_WRITE_INVALIDATE_REGION, CL_TRUE, nullptr);
            std::memcpy(address, write.from, write.region.bytes);
            return EnqueueCall{.queue = queue, .event = event}(op::Unmap{write.to, address});
        }
        if (const std::size_t* sides = image_sides_of(write.to)) {
            return check(clEnqueueWriteImage(queue, unwrap(*write.to)(), CL_TRUE, corner.data(), sides, 0, 0,
                                             write.from, waits, wait_list, event),
                         "clEnqueueWriteImage");
        }
        check(clEnqueueWriteBuffer(
                  queue, unwrap(*write.to)(), write.transport == Transport::blocking ? CL_TRUE : CL_FALSE,
                  write.region.offset, write.region.bytes, write.from, waits, wait_list, event),
              "clEnqueueWriteBuffer");
    }

    void operator()(const op::Copy& copy) const {
        check(clEnqueueCopyBuffer(queue, unwrap(*copy.from)(), unwrap(*copy.to)(), copy.region.offset,
                                  copy.region.offset, copy.region.bytes, waits, wait_list, event),
              "clEnqueueCopyBuffer");
    }

    void operator()(const op::Fill& fill) const {
        check(clEnqueueFillBuffer(queue, unwrap(*fill.to)(), &fill.word, sizeof fill.word, fill.region.offset,
                                  fill.region.bytes, waits, wait_list, event),
              "clEnqueueFillBuffer");
    }

    void operator()(const op::Map& mapping) const {
        *mapping.address =
            map(*mapping.buffer, mapping.region, CL_MAP_READ, mapping.blocking ? CL_TRUE : CL_FALSE, event);
    }

    void operator()(const op::Unmap& unmap) const {
        check(clEnqueueUnmapMemObject(queue, unwrap(*unmap.buffer)(), unmap.address, waits, wait_list, event),
              "clEnqueueUnmapMemObject");
    }

    void* map(const Buffer& buffer, Region region, cl_map_flags flags, cl_bool blocking,
              cl_event* done) const {
        cl_int status = CL_SUCCESS;
        void* address = clEnqueueMapBuffer(queue, unwrap(buffer)(), blocking, flags, region.offset,
                                           region.bytes, waits, wait_list, done, &status);
        check(status, "clEnqueueMapBuffer");
        return address;
    }
};

class OpenClQueue final : public Queue {
public:
    OpenClQueue(cl::Context context, cl::CommandQueue queue)
        : context_(std::move(context)), queue_(std::move(queue)) {}

    void enqueue(const Operation& operation, EventSlots* events, std::size_t slot) override {
        const bool gated = std::exchange(next_is_gated_, false);
        std::visit(EnqueueCall{queue_(), gated ? 1U : 0U, gated ? &gate_() : nullptr,
                               events == nullptr ? nullptr : static_cast<OpenClEvents*>(events)->place(slot)},
                   operation);
    }

    void run(const Operation& operation) override {
        cl::Event done;
        std::visit(EnqueueCall{.queue = queue_(), .event = &done()}, operation);
        wait_for_event(done());
    }

    void hold() override {
        gate_ = cl::UserEvent(context_);
        next_is_gated_ = true;
    }

    void release() noexcept override {
        next_is_gated_ = false;
        clSetUserEventStatus(gate_(), CL_COMPLETE);
    }

    void flush() override { check(clFlush(queue_()), "clFlush"); }
    void finish() override { check(clFinish(queue_()), "clFinish"); }

private:
    cl::Context context_;
    cl::CommandQueue queue_;
    cl::UserEvent gate_;
    bool next_is_gated_ = false;
};

class OpenClContext final : public DeviceContext {
public:
    OpenClContext(const cl::Device& device, const cl::Context& context) : session_(device, context) {
        mark_created();
    }

    Session& session() { return session_; }

    DeviceLimits limits() const override {
        const cl::Device& device = session_.device();
        const std::vector<std::size_t> sides = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
        return {device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                {sides.at(0), sides.at(1), sides.at(2)},
                device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
                device.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>(),
                device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") != std::string::npos};
    }

    std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
        require_room("allocate", bytes);
        return wrap({session_.context(), CL_MEM_READ_WRITE, bytes});
    }

    std::unique_ptr<Buffer> allocate_image(const ImageShape& shape) override {
        const bool flat = shape.sides.size() == 2;
        const std::array<std::size_t, 3> sides{shape.sides.at(0), shape.sides.at(1),
                                               flat ? 1 : shape.sides.at(2)};
        const cl::ImageFormat format = image_format(shape);
        const cl_image_desc layout{.image_type = static_cast<cl_mem_object_type>(
                                       flat ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE3D),
                                   .image_width = sides[0],
                                   .image_height = sides[1],
                                   .image_depth = sides[2]};
        cl_int status = CL_SUCCESS;
        auto image = std::make_unique<OpenClBuffer>(cl::Buffer(
            clCreateImage(session_.context()(), CL_MEM_READ_WRITE, &format, &layout, nullptr, &status)));
        check(status, "clCreateImage");
        image->image_sides = sides;
        return image;
    }

    std::unique_ptr<HostBlock> pin(std::size_t bytes) override {
        require_room("pin", bytes);
        return std::make_unique<OpenClPinnedMemory>(session_, bytes);
    }

    std::unique_ptr<Kernel> kernel(const std::string& file, const std::string& name,
                                   const std::string& options) override {
        return wrap(session_.kernel(file, name, options), session_);
    }

    std::unique_ptr<KernelProgram> build(const ProgramSource& source) override {
        return std::make_unique<OpenClProgram>(
            build_program(session_.context(), source.text, source.options + " -cl-kernel-arg-info"),
            session_);
    }

    Queue& queue(TimingMethod method, int index) override {
        const bool timed = method == TimingMethod::events;
        if (!timed && method != TimingMethod::none) {
            throw Unsupported(fmt::format("OpenCL has no {} timer", name_of(method)));
        }
        return queues_.try_emplace({timed, index}, session_.context(), session_.queue(timed, index))
            .first->second;
    }

    std::unique_ptr<EventSlots> reserve_events(std::size_t count) override {
        return std::make_unique<OpenClEvents>(count);
    }
    void drain() noexcept override { session_.drain(); }
    std::optional<std::uint64_t> device_timer() override { return session_.device_timer(); }

private:
    void require_room(const char* verb, std::size_t bytes) const {
        if (bytes > session_.device().getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()) {
            throw Unsupported(
                fmt::format("the device cannot {} {}", verb, show_bytes(static_cast<double>(bytes))));
        }
    }

    Session session_;
    std::map<std::pair<bool, int>, OpenClQueue> queues_;
};

std::string explain_opencl_error(const std::exception& failure) {
    const auto* own = dynamic_cast<const cl::Error*>(&failure);
    return own == nullptr ? "" : fmt::format("{} gave {}", own->what(), status_name(own->err()));
}

}  // namespace

Backend opencl_backend() {
    return {.api = opencl_api,
            .list_devices = take_inventory,
            .load_driver = [](const Device& device) { find_device(device); },
            .open = [](const Device& device) { return opencl_context(find_device(device)); },
            .explain = explain_opencl_error};
}

std::unique_ptr<DeviceContext> opencl_context(const cl::Device& device, const cl::Context& context) {
    return std::make_unique<OpenClContext>(device, context);
}

cl::Event enqueue_launch(cl_command_queue queue, const op::Launch& launch) {
    cl::Event event;
    EnqueueCall{.queue = queue, .event = &event()}(launch);
    return event;
}

Session& opencl_session(DeviceContext& context) {
    auto* opencl = dynamic_cast<OpenClContext*>(&context.native());
    if (opencl == nullptr) {
        throw Unsupported("it measures OpenCL's own calls");
    }
    return opencl->session();
}

std::unique_ptr<Buffer> wrap(cl::Buffer buffer) {
    return std::make_unique<OpenClBuffer>(std::move(buffer));
}

std::unique_ptr<Kernel> wrap(cl::Kernel kernel, const Session& session) {
    return std::make_unique<OpenClKernel>(std::move(kernel), session.device());
}

const cl::Buffer& unwrap(const Buffer& buffer) {
    return static_cast<const OpenClBuffer&>(buffer).handle;
}

const cl::Kernel& unwrap(const Kernel& kernel) {
    return static_cast<const OpenClKernel&>(kernel).handle();
}

}  // namespace tickproof
