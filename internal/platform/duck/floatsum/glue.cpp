// Hands DuckDB's calls of an aggregate on to floatsum.go, a vector at a time.
#include "_cgo_export.h"
#include "duckdb_layout.hpp"

using namespace duckdb;

namespace {

// View reads a vector without changing it. Its column is good for as long as it lives.
struct View {
	UnifiedVectorLayout layout{};

	View(Vector &vector, idx_t count) { vector.ToUnifiedFormat(count, reinterpret_cast<UnifiedVectorFormat &>(layout)); }
	operator column() const { return {layout.values, layout.selection->rows, layout.validity}; }
};

idx_t state_size(const AggregateFunction &) { return sizeof(sum_state); }

void initialize(const AggregateFunction &, void *state) { *static_cast<sum_state *>(state) = {}; }

void update(Vector *inputs, AggregateInputData &, idx_t, Vector &states, idx_t count) {
	floatsumAddEach(View(states, count), View(inputs[0], count), count);
}

void simple_update(Vector *inputs, AggregateInputData &, idx_t, void *state, idx_t count) {
	floatsumAddAll(state, View(inputs[0], count), count);
}

void combine(Vector &sources, Vector &targets, AggregateInputData &, idx_t count) {
	floatsumMerge(View(targets, count), View(sources, count), count);
}

template <bool is_mean>
void finalize(Vector &states, AggregateInputData &, Vector &result, idx_t count, idx_t offset) {
	result.SetVectorType(VectorType::FLAT_VECTOR);
	auto results = static_cast<double *>(duckdb_vector_get_data(&result)) + offset;
	std::unique_ptr<idx_t[]> empty_rows(new idx_t[count]);
	idx_t empty = floatsumFinish(View(states, count), is_mean, results, empty_rows.get(), count);
	for (idx_t i = 0; i < empty; i++) {
		FlatVector::SetNull(result, offset + empty_rows[i], true);
	}
}

void destructor(Vector &states, AggregateInputData &, idx_t count) { floatsumRelease(View(states, count), count); }

} // namespace

bool floatsum_replace(void *connection, const char *name, bool is_mean) try {
	auto &context = *static_cast<Connection *>(connection)->context;
	auto &entry = Catalog::GetSystemCatalog(context).GetEntry(context, CatalogType::AGGREGATE_FUNCTION_ENTRY, "main", name);
	if (entry.overloads_name != name) {
		return false;
	}
	for (auto &function : entry.overloads) {
		if (function.name != name) {
			return false;
		}
		if (function.arguments.size() == 1 && function.arguments[0].id == LogicalType::DOUBLE) {
			function.state_size = state_size;
			function.initialize = initialize;
			function.update = update;
			function.simple_update = simple_update;
			function.combine = combine;
			function.finalize = is_mean ? finalize<true> : finalize<false>;
			function.destructor = destructor;
			function.order_dependent = AggregateFunction::NOT_ORDER_DEPENDENT;
			return true;
		}
	}
	return false;
} catch (...) {
	return false;
}
