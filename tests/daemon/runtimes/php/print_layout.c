/* Prints the row of daemon/runtimes/php/recognise.c for the headers that it is built against. */
#include "daemon/runtimes/php/layout.h"

#include <php.h>
#include <zend_generators.h>

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)
#define ALIKE(Ours, member, Theirs, theirs) SAME(offsetof(Ours, member), offsetof(Theirs, theirs))

ALIKE(PhpFrame, instruction, zend_execute_data, opline);
ALIKE(PhpFrame, function, zend_execute_data, func);
ALIKE(PhpFrame, object, zend_execute_data, This.value);
ALIKE(PhpFrame, flags, zend_execute_data, This.u1);
ALIKE(PhpFrame, previous, zend_execute_data, prev_execute_data);
ALIKE(PhpInstruction, result, zend_op, result);
ALIKE(PhpInstruction, extension, zend_op, extended_value);
ALIKE(PhpInstruction, line, zend_op, lineno);
ALIKE(PhpInstruction, opcode, zend_op, opcode);
SAME(sizeof(PhpInstruction), sizeof(zend_op));
ALIKE(PhpStringHead, type, zend_string, gc.u);
ALIKE(PhpStringHead, length, zend_string, len);
SAME(sizeof(PhpStringHead), offsetof(zend_string, val));
ALIKE(PhpFunctionHead, kind, zend_function, type);
ALIKE(PhpFunctionHead, flags, zend_function, common.fn_flags);
ALIKE(PhpFunctionHead, name, zend_function, common.function_name);
ALIKE(PhpFunctionHead, scope, zend_function, common.scope);
SAME(PHP_CLASS_NAME, offsetof(zend_class_entry, name));
SAME(PHP_VALUE_TYPE, offsetof(zval, u1));
SAME(PHP_TYPE_NULL, IS_NULL);
SAME(PHP_TYPE_STRING, IS_STRING);
SAME(PHP_BUILT_IN, ZEND_INTERNAL_FUNCTION);
SAME(PHP_COMPILED, ZEND_USER_FUNCTION);
SAME(PHP_EVALUATED, ZEND_EVAL_CODE);
SAME(PHP_TRAMPOLINE, ZEND_ACC_CALL_VIA_TRAMPOLINE);
SAME(PHP_CALLED_FROM_C, ZEND_CALL_TOP);
#if PHP_MINOR_VERSION >= 4
SAME(PHP_FIRST_FRAMELESS, ZEND_FRAMELESS_ICALL_0);
SAME(PHP_LAST_FRAMELESS, ZEND_FRAMELESS_ICALL_3);
#endif

int main(void)
{
	printf("{ %d, %zu, %zu, %zu, %zu, %zu, %zu, %zu, %zu }\n", PHP_MINOR_VERSION,
	       offsetof(zend_executor_globals, current_execute_data), offsetof(zend_op_array, last),
	       offsetof(zend_op_array, opcodes), offsetof(zend_op_array, filename),
	       offsetof(zend_op_array, line_start), offsetof(zend_generator, execute_data),
	       offsetof(zend_generator, node.parent), offsetof(zend_generator, execute_fake));
	return 0;
}
