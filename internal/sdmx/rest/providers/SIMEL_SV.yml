name: Labour market information system, El Salvador
region: SV
website: https://www.mtps.gob.sv
url: https://disseminatesimel.mtps.gob.sv/rest
