// Programs, kernels and buffers: what is needed to name a launch, and to tell that work is done again.

#include "tools/trace/layer/fingerprint.hpp"
#include "tools/trace/layer/tracer.hpp"

namespace tickproof::layers {
namespace {

// Bounds the memory for a program whose buffers are never made again.
constexpr std::size_t most_released_buffers = 4096;

std::string_view bytes_at(const void* data, std::size_t size) {
    return {static_cast<const char*>(data), size};
}

TraceRecord call_record(TraceKind kind, std::int64_t begin_ns) {
    return {.kind = kind, .thread = thread_id(), .begin_ns = begin_ns, .returned_ns = now_ns()};
}

cl_program note_program(cl_program program, std::uint64_t source) {
    const std::lock_guard lock(tracer().mutex);
    tracer().programs[program] = {.source = source};
    return program;
}

cl_program create_from_source(cl_context context, cl_uint count, const char** parts, const std::size_t* sizes,
                              cl_int* status) {
    cl_program program = next().clCreateProgramWithSource(context, count, parts, sizes, status);
    std::uint64_t source = 0;
    for (cl_uint part = 0; program != nullptr && part < count; ++part) {
        const bool sized = sizes != nullptr && sizes[part] != 0;
        source = hash_bytes(sized ? bytes_at(parts[part], sizes[part]) : parts[part], source);
    }
    return note_program(program, source);
}

cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              const std::size_t* sizes, const unsigned char** binaries, cl_int* statuses,
                              cl_int* status) {
    cl_program program =
        next().clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status);
    return note_program(program, program == nullptr ? 0 : hash_bytes(bytes_at(*binaries, *sizes)));
}

cl_program create_from_il(cl_context context, const void* code, std::size_t size, cl_int* status) {
    cl_program program = next().clCreateProgramWithIL(context, code, size, status);
    return note_program(program, program == nullptr ? 0 : hash_bytes(bytes_at(code, size)));
}

std::vector<cl_device_id> devices_of(cl_program program) {
    std::size_t size = 0;
    next().clGetProgramInfo(program, CL_PROGRAM_DEVICES, 0, nullptr, &size);
    std::vector<cl_device_id> devices(size / sizeof(cl_device_id));
    next().clGetProgramInfo(program, CL_PROGRAM_DEVICES, size, devices.data(), nullptr);
    return devices;
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* listed, const char* options,
                     void (*notify)(cl_program, void*), void* user_data) {
    const std::vector<cl_device_id> all = devices_of(program);
    const std::int64_t begin_ns = now_ns();
    const cl_int status = next().clBuildProgram(program, count, listed, options, notify, user_data);
    if (status != CL_SUCCESS) {
        return status;
    }
    TraceRecord record = call_record(TraceKind::build, begin_ns);
    const std::string_view devices = count > 0 ? bytes_at(listed, count * sizeof(cl_device_id))
                                               : bytes_at(all.data(), all.size() * sizeof(cl_device_id));
    const std::lock_guard lock(tracer().mutex);
    TracedProgram& known = tracer().programs[program];
    if (known.source != 0) {
        known.build = hash_bytes(devices, hash_bytes(options == nullptr ? "" : options, known.source));
    }
    record.sample = known.build;
    tracer().journal.append(record);
    return status;
}

void note_kernel(cl_kernel kernel, cl_program program, TraceRecord record) {
    if (kernel == nullptr) {
        return;
    }
    const std::string name = queried_text(next().clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    Tracer& state = tracer();
    const std::lock_guard lock(state.mutex);
    record.subject = state.journal.intern(name);
    record.sample = hash_bytes(name, state.programs[program].build);
    state.kernels[kernel] = {.name = record.subject, .identity = record.sample};
    state.journal.append(record);
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
    const std::int64_t begin_ns = now_ns();
    cl_kernel kernel = next().clCreateKernel(program, name, status);
    note_kernel(kernel, program, call_record(TraceKind::create_kernel, begin_ns));
    return kernel;
}

cl_int create_kernels(cl_program program, cl_uint capacity, cl_kernel* kernels, cl_uint* count_out) {
    cl_uint own_count = 0;
    cl_uint* count = count_out != nullptr ? count_out : &own_count;
    const std::int64_t begin_ns = now_ns();
    const cl_int status = next().clCreateKernelsInProgram(program, capacity, kernels, count);
    TraceRecord record = call_record(TraceKind::create_kernel, begin_ns);
    for (cl_uint index = 0; status == CL_SUCCESS && kernels != nullptr && index < *count; ++index) {
        note_kernel(kernels[index], program, record);
        record.begin_ns = record.returned_ns;  // the call's time counts once
    }
    return status;
}

cl_kernel clone_kernel(cl_kernel original, cl_int* status) {
    const std::int64_t begin_ns = now_ns();
    cl_kernel kernel = next().clCloneKernel(original, status);
    note_kernel(kernel, nullptr, call_record(TraceKind::create_kernel, begin_ns));
    return kernel;
}

template <auto Table, auto Retain, typename Handle>
cl_int retain(Handle handle) {
    {
        const std::lock_guard lock(tracer().mutex);
        auto& table = tracer().*Table;
        if (const auto known = table.find(handle); known != table.end()) {
            ++known->second.references;
        }
    }
    return (next().*Retain)(handle);
}

void note_last_release(const TracedKernel& kernel) {
    tracer().journal.append({.kind = TraceKind::release_kernel, .sample = kernel.identity});
}

void note_last_release(const TracedBuffer& buffer) {
    if (buffer.first_sample == 0) {
        return;
    }
    auto& released = tracer().released_buffers;
    if (released.size() >= most_released_buffers) {
        released.clear();
    }
    released.emplace(std::pair(buffer.shape, buffer.first_sample), buffer.number);
}

void number_buffer(TracedBuffer& buffer, std::uint64_t sample) {
    buffer.first_sample = sample;
    const auto released = tracer().released_buffers.extract(std::pair(buffer.shape, sample));
    buffer.number = released ? released.mapped() : ++tracer().buffers_made;
}

template <auto Table, auto Release, typename Handle>
cl_int release(Handle handle) {
    {
        const std::lock_guard lock(tracer().mutex);
        auto& table = tracer().*Table;
        if (const auto known = table.find(handle); known != table.end() && --known->second.references == 0) {
            note_last_release(known->second);
            table.erase(known);
        }
    }
    return (next().*Release)(handle);
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* data, cl_int* status) {
    const std::int64_t begin_ns = now_ns();
    cl_mem buffer = next().clCreateBuffer(context, flags, size, data, status);
    // The host can change the contents of such a buffer unseen.
    if (buffer == nullptr || (flags & CL_MEM_USE_HOST_PTR) != 0) {
        return buffer;
    }
    TraceRecord record = call_record(TraceKind::create_buffer, begin_ns);
    const bool copies = (flags & CL_MEM_COPY_HOST_PTR) != 0;
    if (copies) {
        record.size = size;
        const Fingerprint hashes = fingerprint(data, size);
        record.sample = hashes.sample;
        record.whole = hashes.whole;
    }
    Tracer& state = tracer();
    const std::lock_guard lock(state.mutex);
    state.buffers[buffer] = {.shape = {size, flags}};
    if (copies) {
        describe_buffer(buffer, record);
        state.journal.append(record);
    }
    return buffer;
}

// The parent can now change under another name, so it is followed no further.
cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void* region,
                         cl_int* status) {
    cl_mem part = next().clCreateSubBuffer(parent, flags, type, region, status);
    const std::lock_guard lock(tracer().mutex);
    tracer().buffers.erase(parent);
    return part;
}

}  // namespace

void describe_buffer(cl_mem buffer, TraceRecord& record) {
    if (const auto known = tracer().buffers.find(buffer); known != tracer().buffers.end()) {
        if (known->second.number == 0) {
            number_buffer(known->second, record.sample);
        }
        record.subject = known->second.number;
        record.flags |= (known->second.shape.second & CL_MEM_READ_ONLY) != 0 ? TraceRecord::read_only : 0;
    }
}

void trace_objects(cl_icd_dispatch& table) {
    table.clCreateProgramWithSource = create_from_source;
    table.clCreateProgramWithBinary = create_from_binary;
    table.clCreateProgramWithIL = create_from_il;
    table.clBuildProgram = build_program;
    table.clCreateKernel = create_kernel;
    table.clCreateKernelsInProgram = create_kernels;
    table.clCloneKernel = clone_kernel;
    table.clRetainKernel = retain<&Tracer::kernels, &cl_icd_dispatch::clRetainKernel>;
    table.clReleaseKernel = release<&Tracer::kernels, &cl_icd_dispatch::clReleaseKernel>;
    table.clCreateBuffer = create_buffer;
    table.clCreateSubBuffer = create_sub_buffer;
    table.clRetainMemObject = retain<&Tracer::buffers, &cl_icd_dispatch::clRetainMemObject>;
    table.clReleaseMemObject = release<&Tracer::buffers, &cl_icd_dispatch::clReleaseMemObject>;
}

}  // namespace tickproof::layers
