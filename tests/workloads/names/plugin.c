/* Code that runs wherever it is put. */
void plugin_spin(void);

void plugin_spin(void)
{
	for (volatile int round = 0; round < 1000000; round++)
		continue;
}
