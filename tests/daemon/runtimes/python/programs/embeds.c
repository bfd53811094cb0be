/* A program that embeds Python, and is called back by it: embeds SECONDS */
#include <Python.h>

#include <time.h>

__attribute__((noinline)) static void host_spin(double seconds)
{
	for (clock_t end = clock() + seconds * CLOCKS_PER_SEC; clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

static PyObject *host_work(PyObject *module, PyObject *seconds)
{
	(void)module;
	/* In a program, these two move the types out of libpython. */
	if (PyCode_Check(seconds) || PyUnicode_CheckExact(seconds))
		return NULL;
	host_spin(PyFloat_AsDouble(seconds));
	Py_RETURN_NONE;
}

static PyObject *make_module(void)
{
	static PyMethodDef methods[] = { { "work", host_work, METH_O }, { NULL } };
	static PyModuleDef module = { PyModuleDef_HEAD_INIT, "host", .m_methods = methods };
	return PyModuleDef_Init(&module);
}

int main(int count, char **arguments)
{
	char script[100];
	snprintf(script, sizeof script, "import host\ndef plugin():\n host.work(%s)\nplugin()",
		 arguments[count - 1]);
	PyImport_AppendInittab("host", make_module);
	Py_Initialize();
	/* The first samples come before the interpreter is recognised. */
	PyRun_SimpleString("import time\nwhile time.thread_time() < 0.4: pass");
	return PyRun_SimpleString(script);
}
