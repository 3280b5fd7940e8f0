// Mends DuckDB's last(x) of numbers and dates. When a group's rows have been gathered in parts, as they are
// after a spill, DuckDB keeps the value of the first part, and so gives a row from the middle.
#include <atomic>

#include "duckdb_layout.hpp"
#include "glue.h"

using namespace duckdb;

namespace {

// This gives each target the state of its later part, unless that took no value.
template <typename State>
void keep_later(Vector &sources, Vector &targets, AggregateInputData &, idx_t count) {
	auto later = static_cast<State **>(duckdb_vector_get_data(&sources));
	auto earlier = static_cast<State **>(duckdb_vector_get_data(&targets));
	for (idx_t i = 0; i < count; i++) {
		if (later[i]->is_set) {
			*earlier[i] = *later[i];
		}
	}
}

template <typename Value>
void mend_if_it_holds(AggregateFunction &function) {
	if (function.state_size(function) == sizeof(FirstState<Value>)) {
		function.combine = keep_later<FirstState<Value>>;
	}
}

struct TwoWords {
	uint64_t words[2];
};

// DuckDB has one overload for decimals and one for the rest. Each picks its callbacks only once it knows the type.
std::atomic<decltype(AggregateFunction::bind)> own_binds[2];

template <int overload>
std::unique_ptr<FunctionData> bind(ClientContext &context, AggregateFunction &function, Arguments &arguments) {
	auto data = own_binds[overload].load()(context, function, arguments);
	if (function.destructor) {
		return data; // Texts and nested values have one, and DuckDB combines those rightly.
	}
	mend_if_it_holds<uint8_t>(function);
	mend_if_it_holds<uint16_t>(function);
	mend_if_it_holds<uint32_t>(function);
	mend_if_it_holds<uint64_t>(function);
	mend_if_it_holds<TwoWords>(function);
	return data;
}

} // namespace

bool floatsum_mend_last(void *connection) try {
	auto &context = *static_cast<Connection *>(connection)->context;
	auto &entry = Catalog::GetSystemCatalog(context).GetEntry(context, CatalogType::AGGREGATE_FUNCTION_ENTRY, "main", "last");
	if (entry.overloads_name != "last" || entry.overloads.size() != 2) {
		return false;
	}
	// A database that is open twice has been mended already.
	if (entry.overloads[0].bind != bind<0>) {
		own_binds[0] = entry.overloads[0].bind;
		own_binds[1] = entry.overloads[1].bind;
		entry.overloads[0].bind = bind<0>;
		entry.overloads[1].bind = bind<1>;
	}
	return true;
} catch (...) {
	return false;
}
