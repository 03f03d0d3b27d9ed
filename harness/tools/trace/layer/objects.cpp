// Kernels and buffers: what is needed to name a launch, and to tell that work is done again.

#include "tools/trace/layer/fingerprint.hpp"
#include "tools/trace/layer/tracer.hpp"

namespace tickproof::layers {
namespace {

// Bounds the memory for a program whose buffers are never made again.
constexpr std::size_t most_released_buffers = 4096;

// The caller holds the mutex.
void note_kernel(cl_kernel kernel, const std::string& name, TracedKernel known, TraceRecord record) {
    record.subject = known.name = tracer().journal.intern(name);
    record.sample = known.identity;
    tracer().kernels[kernel] = std::move(known);
    tracer().journal.append(record);
}

void note_kernel(cl_kernel kernel, cl_program program, const TraceRecord& record) {
    const std::string name = queried_text(next().clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    const std::lock_guard lock(tracer().mutex);
    const TracedProgram& source = tracer().programs[program];
    note_kernel(kernel, name, {.identity = hash_bytes(name, source.build_for_devices), .build = source.build},
                record);
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
    cl_int own_status = CL_SUCCESS;
    status = status != nullptr ? status : &own_status;
    const std::int64_t begin_ns = now_ns();
    cl_kernel kernel = next().clCreateKernel(program, name, status);
    TraceRecord record = call_record(TraceKind::create_kernel, begin_ns);
    if (kernel != nullptr) {
        note_kernel(kernel, program, record);
    } else if (*status != CL_SUCCESS) {
        const std::lock_guard lock(tracer().mutex);
        record.subject = name == nullptr ? 0 : tracer().journal.intern(name);
        tracer().journal.append(with_status(record, *status));
    }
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
    const TraceRecord record = call_record(TraceKind::create_kernel, begin_ns);
    if (kernel != nullptr) {
        const std::string name = queried_text(next().clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
        const std::lock_guard lock(tracer().mutex);
        const TracedKernel& model = tracer().kernels[original];
        note_kernel(kernel, name,
                    {.identity = hash_bytes(name), .build = model.build, .local_bytes = model.local_bytes},
                    record);
    }
    return kernel;
}

// An argument without a value is local memory, which is part of a launch's shape.
cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
    if (value == nullptr) {
        const std::lock_guard lock(tracer().mutex);
        if (const auto known = tracer().kernels.find(kernel); known != tracer().kernels.end()) {
            known->second.local_bytes[index] = size;
        }
    }
    return next().clSetKernelArg(kernel, index, size, value);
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

cl_int release_buffer(cl_mem buffer) {
    const std::int64_t begin_ns = now_ns();
    const cl_int status = release<&Tracer::buffers, &cl_icd_dispatch::clReleaseMemObject>(buffer);
    if (const TraceRecord record = call_record(TraceKind::allocate, begin_ns);
        record.returned_ns - begin_ns >= shortest_recorded_call_ns) {
        append_record(record);
    }
    return status;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* data, cl_int* status) {
    cl_int own_status = CL_SUCCESS;
    status = status != nullptr ? status : &own_status;
    const std::int64_t begin_ns = now_ns();
    cl_mem buffer = next().clCreateBuffer(context, flags, size, data, status);
    const bool copies = buffer != nullptr && (flags & CL_MEM_COPY_HOST_PTR) != 0;
    TraceRecord record = call_record(copies ? TraceKind::create_buffer : TraceKind::allocate, begin_ns);
    record.size = size;
    // The host can change the contents of such a buffer unseen.
    if (buffer == nullptr || (flags & CL_MEM_USE_HOST_PTR) != 0) {
        append_record(with_status(record, *status));
        return buffer;
    }
    if (copies) {
        const Fingerprint hashes = fingerprint(data, size);
        record.sample = hashes.sample;
        record.whole = hashes.whole;
    }
    Tracer& state = tracer();
    const std::lock_guard lock(state.mutex);
    state.buffers[buffer] = {.shape = {size, flags}};
    if (copies) {
        describe_buffer(buffer, record);
    }
    state.journal.append(record);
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
    table.clCreateKernel = create_kernel;
    table.clCreateKernelsInProgram = create_kernels;
    table.clCloneKernel = clone_kernel;
    table.clSetKernelArg = set_argument;
    table.clRetainKernel = retain<&Tracer::kernels, &cl_icd_dispatch::clRetainKernel>;
    table.clReleaseKernel = release<&Tracer::kernels, &cl_icd_dispatch::clReleaseKernel>;
    table.clCreateBuffer = create_buffer;
    table.clCreateSubBuffer = create_sub_buffer;
    table.clRetainMemObject = retain<&Tracer::buffers, &cl_icd_dispatch::clRetainMemObject>;
    table.clReleaseMemObject = release_buffer;
}

}  // namespace tickproof::layers
