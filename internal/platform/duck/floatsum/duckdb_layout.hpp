// The few parts of DuckDB's C++ that glue.cpp and last.cpp touch, declared to match the library that is linked:
// the Go bindings ship no C++ headers. Members that are not used are here for their size alone.
// Compare this file with DuckDB's headers at each upgrade; docs/development.md says how.
#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

extern "C" void *duckdb_vector_get_data(void *vector);

namespace duckdb {

using idx_t = uint64_t;
struct AggregateInputData;
class ClientContext;
struct Arguments; // a vector of expressions, which is only passed on

// common/types.hpp
struct LogicalType {
	static constexpr uint8_t DOUBLE = 23;
	uint8_t id, physical_type;
	std::shared_ptr<void> info;
};

// common/types/selection_vector.hpp
struct SelectionVector {
	uint32_t *rows;
	std::shared_ptr<void> owned;
};

// common/types/vector.hpp. The name differs from DuckDB's, so that the two destructors do not collide.
struct UnifiedVectorFormat;
struct UnifiedVectorLayout {
	const SelectionVector *selection;
	void *values;
	uint64_t *validity;
	std::shared_ptr<void> owned_validity;
	idx_t capacity;
	SelectionVector owned_selection;
	uint8_t physical_type;
};

enum class VectorType : uint8_t { FLAT_VECTOR };

class Vector {
public:
	void ToUnifiedFormat(idx_t count, UnifiedVectorFormat &format);
	void SetVectorType(VectorType type);
};

struct FlatVector {
	static void SetNull(Vector &vector, idx_t row, bool is_null);
};

// function/function.hpp and function/aggregate_function.hpp
struct FunctionData {
	virtual ~FunctionData();
};

struct AggregateFunction {
	static constexpr uint8_t NOT_ORDER_DEPENDENT = 2;
	void *vtable;
	std::string name, extra_info, catalog_name, schema_name;
	std::vector<LogicalType> arguments, original_arguments;
	LogicalType varargs, return_type;
	uint8_t stability, null_handling, errors, collation_handling;
	idx_t (*state_size)(const AggregateFunction &);
	void (*initialize)(const AggregateFunction &, void *state);
	void (*update)(Vector *inputs, AggregateInputData &, idx_t input_count, Vector &states, idx_t count);
	void (*combine)(Vector &sources, Vector &targets, AggregateInputData &, idx_t count);
	void (*finalize)(Vector &states, AggregateInputData &, Vector &result, idx_t count, idx_t offset);
	void (*simple_update)(Vector *inputs, AggregateInputData &, idx_t input_count, void *state, idx_t count);
	void *window, *window_init;
	std::unique_ptr<FunctionData> (*bind)(ClientContext &, AggregateFunction &, Arguments &);
	void (*destructor)(Vector &states, AggregateInputData &, idx_t count);
	void *statistics, *serialize, *deserialize;
	uint8_t order_dependent, distinct_dependent;
	std::shared_ptr<void> function_info;
};

// function/aggregate/distributive/first_last_any.cpp
template <typename T>
struct FirstState {
	T value;
	bool is_set, is_null;
};

// common/types/value.hpp
struct Value {
	LogicalType type;
	bool is_null;
	uint64_t value[2];
	std::shared_ptr<void> info;
};

// catalog/catalog_entry/aggregate_function_catalog_entry.hpp, and the classes that it derives from
struct CatalogEntry {
	void *vtable;
	idx_t oid;
	uint8_t type;
	void *set;
	std::string name;
	bool deleted, temporary, internal;
	uint64_t timestamp;
	Value comment;
	std::vector<int> tags;
	std::unordered_map<int, int> tag_index;
	void *child, *parent, *catalog, *schema;
	std::unordered_map<int, int> dependencies;
	std::string alias_of;
	std::vector<int> descriptions;
	std::string overloads_name;
	std::vector<AggregateFunction> overloads;
};

enum class CatalogType : uint8_t { AGGREGATE_FUNCTION_ENTRY = 27 };

// catalog/catalog.hpp
class Catalog {
public:
	static Catalog &GetSystemCatalog(ClientContext &context);
	CatalogEntry &GetEntry(ClientContext &context, CatalogType type, const std::string &schema, const std::string &name);
};

// main/connection.hpp. A duckdb_connection of the C API points at one.
struct Connection {
	std::shared_ptr<ClientContext> context;
};

} // namespace duckdb
