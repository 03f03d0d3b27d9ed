#include <cmath>

#include "workloads/linear_algebra.hpp"
#include "workloads/programs/host_versions.hpp"
#include "workloads/programs/program.hpp"
#include "workloads/workload.hpp"

namespace tickproof::programs {
namespace {

constexpr cl_uint stencil_points = 5;

// The five-point Laplacian of a square grid. The seeded diagonal keeps it positive definite.
CsrMatrix grid_matrix(std::size_t rows, std::uint64_t seed) {
    const auto side = static_cast<std::size_t>(std::lround(std::sqrt(rows)));
    const std::vector<float> diagonal = seeded_floats(rows, seed, 4.05F, 4.3F);
    CsrMatrix matrix{.row_starts = {0}};
    matrix.columns.reserve(rows * stencil_points);
    matrix.values.reserve(rows * stencil_points);
    for (std::size_t row = 0; row < rows; ++row) {
        const auto add = [&](bool inside, std::size_t column) {
            if (inside) {
                matrix.columns.push_back(static_cast<std::uint32_t>(column));
                matrix.values.push_back(column == row ? diagonal[row] : -1);
            }
        };
        add(row >= side, row - side);
        add(row % side > 0, row - 1);
        add(true, row);
        add((row + 1) % side > 0, row + 1);
        add(row + side < rows, row + side);
        matrix.row_starts.push_back(static_cast<std::uint32_t>(matrix.columns.size()));
    }
    return matrix;
}

// The two layouts of the matrix on the device. Each is prepared once a run, before it is used.
class CsrLayout {
public:
    CsrLayout(DeviceContext& driver, const CsrMatrix& matrix) : matrix_(matrix) {
        linear_algebra_kernel(driver, "sparse", "csr_product");
    }

    void prepare(CallTimer& calls) {
        kernel_ = &calls.kernel("sparse", "csr_product");
        row_starts_ = &calls.buffer(matrix_.row_starts.size() * sizeof(cl_uint));
        columns_ = &calls.buffer(matrix_.columns.size() * sizeof(cl_uint));
        values_ = &calls.buffer(matrix_.values.size() * sizeof(float));
    }

    void upload(CallTimer& calls) const {
        calls.upload(*row_starts_, matrix_.row_starts);
        calls.upload(*columns_, matrix_.columns);
        calls.upload(*values_, matrix_.values);
    }

    void multiply(CallTimer& calls, const cl::Memory& x, const cl::Memory& y) const {
        const auto rows = static_cast<cl_uint>(matrix_.row_starts.size() - 1);
        calls.launch(csr_shape(rows), *kernel_, *row_starts_, *columns_, *values_, x, y, rows);
    }

private:
    const CsrMatrix& matrix_;
    cl::Kernel* kernel_ = nullptr;
    const cl::Memory* row_starts_ = nullptr;
    const cl::Memory* columns_ = nullptr;
    const cl::Memory* values_ = nullptr;
};

class PaddedLayout {
public:
    PaddedLayout(DeviceContext& driver, const CsrMatrix& matrix)
        : group_(common_group(driver, "programs", {"gather", "sum_rows"})),
          rows_(static_cast<cl_uint>(matrix.row_starts.size() - 1)),
          padded_columns_(std::size_t{rows_} * stencil_points),
          padded_values_(padded_columns_.size()) {
        for (std::size_t row = 0; row < rows_; ++row) {
            std::size_t place = row;
            for (std::size_t entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
                padded_columns_[place] = matrix.columns[entry];
                padded_values_[place] = matrix.values[entry];
                place += rows_;
            }
        }
    }

    void prepare(CallTimer& calls) {
        gather_ = &calls.kernel("programs", "gather");
        sum_rows_ = &calls.kernel("programs", "sum_rows");
        columns_ = &calls.buffer(padded_columns_.size() * sizeof(cl_uint));
        values_ = &calls.buffer(padded_values_.size() * sizeof(float));
        terms_ = &calls.buffer(padded_values_.size() * sizeof(float));
    }

    void upload(CallTimer& calls) const {
        calls.upload(*columns_, padded_columns_);
        calls.upload(*values_, padded_values_);
    }

    void multiply(CallTimer& calls, const cl::Memory& x, const cl::Memory& y) const {
        const cl_uint entries = rows_ * stencil_points;
        calls.launch(*gather_, entries, group_, *columns_, *values_, x, *terms_, entries);
        calls.launch(*sum_rows_, rows_, group_, *terms_, y, rows_, stencil_points);
    }

private:
    std::size_t group_;
    cl_uint rows_;
    std::vector<std::uint32_t> padded_columns_;
    std::vector<float> padded_values_;
    cl::Kernel* gather_ = nullptr;
    cl::Kernel* sum_rows_ = nullptr;
    const cl::Memory* columns_ = nullptr;
    const cl::Memory* values_ = nullptr;
    const cl::Memory* terms_ = nullptr;
};

// A dot product whose result stays on the device.
class DeviceDot {
public:
    DeviceDot(CallTimer& calls, cl_uint count, std::size_t group)
        : calls_(calls),
          count_(count),
          group_(group),
          groups_(static_cast<cl_uint>((count + group * each - 1) / (group * each))),
          dot_parts_(calls.kernel("programs", "dot_parts")),
          sum_parts_(calls.kernel("programs", "sum_parts")),
          parts_(calls.buffer(groups_ * sizeof(float))) {}

    void operator()(const cl::Memory& a, const cl::Memory& b, const cl::Memory& total) const {
        const cl::LocalSpaceArg scratch = cl::Local(group_ * sizeof(float));
        calls_.launch(dot_parts_, groups_ * group_, group_, a, b, parts_, count_, each, scratch);
        calls_.launch(sum_parts_, group_, group_, parts_, groups_, total, scratch);
    }

private:
    static constexpr cl_uint each = 8;  // terms for a work-item, to spread the cost of the barriers

    CallTimer& calls_;
    cl_uint count_;
    std::size_t group_;
    cl_uint groups_;
    cl::Kernel& dot_parts_;
    cl::Kernel& sum_parts_;
    const cl::Memory& parts_;
};

// A fixed number of iterations on `size` unknowns, a power of four.
template <typename Layout>
class ConjugateGradient : public Program {
public:
    ConjugateGradient(TrialContext& context, std::size_t size)
        : rows_(static_cast<cl_uint>(size)),
          group_(
              common_group(context.driver(), "programs", {"dot_parts", "sum_parts", "advance", "redirect"})),
          matrix_(grid_matrix(size, context.seed())),
          layout_(context.driver(), matrix_),
          right_side_(seeded_floats(size, ~context.seed(), -1, 1)),
          zeros_(size),
          reference_(size),
          steps_(size) {}

    void run_on_host() override {
        reference_.start(right_side_);
        for (int iteration = 0; iteration < iterations; ++iteration) {
            multiply_sparse(matrix_, reference_.direction, reference_.product);
            reference_.advance();
        }
    }

    std::vector<Form> forms() override {
        return {{"uploaded", [this](CallTimer& calls) { solve_uploading(calls); }},
                {"resident", [this](CallTimer& calls) { solve_resident(calls); }}};
    }

    void verify() override { verify_and_poison(steps_.solution, reference_.solution); }

private:
    // Too few to converge, so that the answer still shows an error in any of them.
    static constexpr int iterations = 10;

    const cl::Memory& vector(CallTimer& calls) const { return calls.buffer(rows_ * sizeof(float)); }

    // The host's solver, with only its product moved to the device.
    void solve_uploading(CallTimer& calls) {
        layout_.prepare(calls);
        const cl::Memory& direction = vector(calls);
        const cl::Memory& product = vector(calls);
        calls.book(Cost::host_work, [&] { steps_.start(right_side_); });
        for (int iteration = 0; iteration < iterations; ++iteration) {
            layout_.upload(calls);
            calls.upload(direction, steps_.direction);
            layout_.multiply(calls, direction, product);
            calls.download(product, steps_.product);
            calls.book(Cost::host_work, [&] { steps_.advance(); });
        }
    }

    void solve_resident(CallTimer& calls) {
        layout_.prepare(calls);
        const DeviceDot dot(calls, rows_, group_);
        cl::Kernel& advance = calls.kernel("programs", "advance");
        cl::Kernel& redirect = calls.kernel("programs", "redirect");
        const cl::Memory& solution = vector(calls);
        const cl::Memory& residual = vector(calls);
        const cl::Memory& direction = vector(calls);
        const cl::Memory& product = vector(calls);
        const cl::Memory& curvature = calls.buffer(sizeof(float));
        const std::array norms{&calls.buffer(sizeof(float)), &calls.buffer(sizeof(float))};
        layout_.upload(calls);
        calls.upload(solution, zeros_);
        calls.upload(residual, right_side_);
        calls.upload(direction, right_side_);
        dot(residual, residual, *norms[0]);
        for (int iteration = 0; iteration < iterations; ++iteration) {
            const cl::Memory& norm = *norms.at(iteration % 2);
            const cl::Memory& next_norm = *norms.at(1 - iteration % 2);
            layout_.multiply(calls, direction, product);
            dot(direction, product, curvature);
            calls.launch(advance, rows_, group_, solution, residual, direction, product, norm, curvature,
                         rows_);
            dot(residual, residual, next_norm);
            calls.launch(redirect, rows_, group_, direction, residual, next_norm, norm, rows_);
        }
        calls.download(solution, steps_.solution);
    }

    cl_uint rows_;
    std::size_t group_;
    CsrMatrix matrix_;
    Layout layout_;
    std::vector<float> right_side_;
    std::vector<float> zeros_;
    GradientSteps reference_;
    GradientSteps steps_;
};

const Registration<Workload> csr_program{
    {.name = workload::Program("cg_csr").name,
     .description = "Conjugate gradient on a CSR matrix: uploaded on every iteration, and resident.",
     .run = sweep<ConjugateGradient<CsrLayout>>}};
const Registration<Workload> padded_program{
    {.name = workload::Program("cg_padded").name,
     .description = "Conjugate gradient on padded rows: uploaded on every iteration, and resident.",
     .run = sweep<ConjugateGradient<PaddedLayout>>}};

}  // namespace
}  // namespace tickproof::programs
