
#¢ 
ú
ú
ú
€	RowPartitionSpec 