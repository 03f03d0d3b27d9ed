// Programs and their builds, which tell kernels of one name apart.

#include <algorithm>
#include <cctype>
#include <utility>

#include "tools/trace/layer/fingerprint.hpp"
#include "tools/trace/layer/tracer.hpp"

namespace tickproof::layers {
namespace {

// The next identifier, which it takes off the front. Empty at the end.
std::string_view take_word(std::string_view& text) {
    const auto in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    const auto* const begin = std::ranges::find_if(text, in_word);
    const auto* const end = std::find_if_not(begin, text.end(), in_word);
    text = {end, text.end()};
    return {begin, end};
}

// The driver names no kernel of a build that failed, so they are read from the source.
std::vector<std::string_view> kernels_in(std::string_view source) {
    std::vector<std::string_view> names;
    bool in_heading = false;
    for (std::string_view word; !(word = take_word(source)).empty();) {
        if (word == "void" && std::exchange(in_heading, false)) {
            names.push_back(take_word(source));
        }
        in_heading = in_heading || word == "kernel" || word == "__kernel";
    }
    return names;
}

cl_program note_program(cl_program program, const TracedProgram& known) {
    const std::lock_guard lock(tracer().mutex);
    tracer().programs[program] = known;
    return program;
}

cl_program create_from_source(cl_context context, cl_uint count, const char** parts, const std::size_t* sizes,
                              cl_int* status) {
    cl_program program = next().clCreateProgramWithSource(context, count, parts, sizes, status);
    std::string source;
    for (cl_uint part = 0; program != nullptr && part < count; ++part) {
        source += sizes != nullptr && sizes[part] != 0 ? bytes_at(parts[part], sizes[part]) : parts[part];
    }
    TracedProgram known{.source = hash_bytes(source)};
    const std::vector<std::string_view> names = kernels_in(source);
    known.kernels = names.empty() ? known.source : 0;
    for (const std::string_view name : names) {
        known.kernels = hash_bytes(name, known.kernels);
    }
    if (!names.empty()) {
        const std::lock_guard lock(tracer().mutex);
        known.first_kernel = tracer().journal.intern(names.front());
    }
    return note_program(program, known);
}

cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              const std::size_t* sizes, const unsigned char** binaries, cl_int* statuses,
                              cl_int* status) {
    cl_int own_status = CL_SUCCESS;
    status = status != nullptr ? status : &own_status;
    const std::int64_t begin_ns = now_ns();
    cl_program program =
        next().clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status);
    if (program == nullptr) {
        append_record(with_status(call_record(TraceKind::build, begin_ns), *status));
        return program;
    }
    return note_program(program, {.source = hash_bytes(bytes_at(*binaries, *sizes))});
}

cl_program create_from_il(cl_context context, const void* code, std::size_t size, cl_int* status) {
    cl_program program = next().clCreateProgramWithIL(context, code, size, status);
    return note_program(program, {.source = program == nullptr ? 0 : hash_bytes(bytes_at(code, size))});
}

std::vector<cl_device_id> devices_of(cl_program program) {
    std::size_t size = 0;
    next().clGetProgramInfo(program, CL_PROGRAM_DEVICES, 0, nullptr, &size);
    std::vector<cl_device_id> devices(size / sizeof(cl_device_id));
    next().clGetProgramInfo(program, CL_PROGRAM_DEVICES, size, devices.data(), nullptr);
    return devices;
}

// Without `devices` it is a step of a build, and no repeat is looked for.
void note_build(cl_program program, const char* given_options, std::string_view devices, TraceRecord record) {
    const std::string_view options = given_options == nullptr ? "" : given_options;
    const std::lock_guard lock(tracer().mutex);
    TracedProgram& known = tracer().programs[program];
    record.subject = known.first_kernel;
    record.offset = known.kernels;
    if (known.source != 0 && record.kind == TraceKind::build) {
        known.build = {hash_bytes(options, known.source),
                       options.empty() ? 0 : tracer().journal.intern(options)};
        known.build_for_devices = hash_bytes(devices, known.build.identity);
        record.sample = devices.empty() ? 0 : known.build_for_devices;
    }
    tracer().journal.append(record);
}

using Notify = void (*)(cl_program, void*);

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* listed, const char* options,
                     Notify notify, void* user_data) {
    const std::vector<cl_device_id> all = devices_of(program);
    const std::int64_t begin_ns = now_ns();
    const cl_int status = next().clBuildProgram(program, count, listed, options, notify, user_data);
    note_build(program, options,
               count > 0 && listed != nullptr ? bytes_at(listed, count * sizeof(cl_device_id))
                                              : bytes_at(all.data(), all.size() * sizeof(cl_device_id)),
               with_status(call_record(TraceKind::build, begin_ns), status));
    return status;
}

cl_int compile_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                       cl_uint header_count, const cl_program* headers, const char** header_names,
                       Notify notify, void* user_data) {
    const std::int64_t begin_ns = now_ns();
    const cl_int status = next().clCompileProgram(program, count, devices, options, header_count, headers,
                                                  header_names, notify, user_data);
    note_build(program, options, {}, with_status(call_record(TraceKind::build, begin_ns), status));
    return status;
}

// The source of a linked program is the builds of its inputs.
TracedProgram linked_from(cl_uint count, const cl_program* inputs) {
    const std::lock_guard lock(tracer().mutex);
    TracedProgram linked;
    for (cl_uint index = 0; inputs != nullptr && index < count; ++index) {
        const TracedProgram& input = tracer().programs[inputs[index]];
        const std::array parts{input.source, input.build.identity};
        linked.source = hash_bytes(bytes_at(parts.data(), sizeof parts), linked.source);
        // Unlike any input's, so that a compile that worked excuses no failed link.
        linked.kernels = hash_bytes(bytes_at(&input.kernels, sizeof input.kernels), linked.kernels);
        linked.first_kernel = linked.first_kernel != 0 ? linked.first_kernel : input.first_kernel;
    }
    return linked;
}

cl_program link_program(cl_context context, cl_uint count, const cl_device_id* devices, const char* options,
                        cl_uint input_count, const cl_program* inputs, Notify notify, void* user_data,
                        cl_int* status) {
    cl_int own_status = CL_SUCCESS;
    status = status != nullptr ? status : &own_status;
    const std::int64_t begin_ns = now_ns();
    cl_program program = next().clLinkProgram(context, count, devices, options, input_count, inputs, notify,
                                              user_data, status);
    const TraceRecord record = with_status(call_record(TraceKind::build, begin_ns), *status);
    note_build(note_program(program, linked_from(input_count, inputs)), options, {}, record);
    return program;
}

}  // namespace

void trace_programs(cl_icd_dispatch& table) {
    table.clCreateProgramWithSource = create_from_source;
    table.clCreateProgramWithBinary = create_from_binary;
    table.clCreateProgramWithIL = create_from_il;
    table.clBuildProgram = build_program;
    table.clCompileProgram = compile_program;
    table.clLinkProgram = link_program;
}

}  // namespace tickproof::layers
