/* The native method of Shapes.java, which calls back into Java. */
#include <jni.h>

static __attribute__((noinline)) void call_back(JNIEnv *env, jclass class)
{
	jmethodID method = (*env)->GetStaticMethodID(env, class, "calledByC", "()V");
	(*env)->CallStaticVoidMethod(env, class, method);
	(*env)->ExceptionClear(env);
}

JNIEXPORT void Java_shop_Shapes_throughC(JNIEnv *env, jclass class)
{
	call_back(env, class);
	(*env)->ExceptionClear(env);
}
