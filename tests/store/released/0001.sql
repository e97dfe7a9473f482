-- Written by kcsearch 0.1.0: search -n 6:9 --trials 8 --name released. Never change this file.
BEGIN TRANSACTION;
CREATE TABLE kc_batch (
	search_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	trials INTEGER NOT NULL, 
	errors INTEGER NOT NULL, 
	candidates BIGINT NOT NULL, 
	score DOUBLE, 
	worker_seconds DOUBLE NOT NULL, 
	seconds DOUBLE NOT NULL, 
	lessons TEXT, 
	trials_json TEXT NOT NULL, 
	PRIMARY KEY (search_id, number), 
	FOREIGN KEY(search_id) REFERENCES kc_search (id)
);
INSERT INTO "kc_batch" VALUES(1,0,8,0,27042,5.40161710065290123772e-01,5.24927099999331403523e-01,5.27056707000156166031e-01,'[[0.5401617100652901, {"geometry": "sites", "transform": "free", "sites": 0.8623239489796702, "focus": 0.030414627649502535, "strays": 0.4929814751497028, "lightness": 0.6490611225800736, "skew": 0.5964164241632745}], [0.5238090420403777, {"geometry": "sites", "transform": "free", "sites": 0.9410704441989072, "focus": 0.3165782992989716, "pieces": 0.012817666923693183, "strays": 0.6126677300716891, "lightness": 0.9246279958310035, "skew": 0.46184482014869804}], [0.46299541224750257, {"geometry": "sites", "transform": "free", "sites": 0.08308529908427731, "focus": 0.5496130174340096, "pieces": 0.5719071889930565, "strays": 0.39237142533079605, "lightness": 0.9673103345679158, "skew": 0.8816635670963643}], [0.3977272525056663, {"geometry": "sites", "transform": "free", "sites": 0.8331867725112069, "focus": 0.5764856661474653, "pieces": 0.0869415703909785, "strays": 0.17942244753196068, "lightness": 0.3164906088152559, "skew": 0.9987586444684248}], [0.389482768616051, {"geometry": "sites", "transform": "free", "sites": 0.345372469794193, "focus": 0.8213852904425233, "pieces": 0.6218163071584698, "strays": 0.9007041338250291, "lightness": 0.4653023665111712, "skew": 0.6903806444160037}], [-0.001, {"geometry": "sites", "transform": "free", "sites": 0.7300180437404366, "focus": 0.8545483667098072, "pieces": 0.8523335569416798, "strays": 0.7853995285923436, "lightness": 0.6050371808004317, "skew": 0.05709710932499479}], [-0.5, {"geometry": "separated", "transform": "fold", "imbalance": 0.9910155778759417, "gap": 0.4172694705829014, "anisotropy": 0.5899597078017339, "core": 0.14483574602199467, "border": 0.32199493866062256}], [-0.6525496985752818, {"geometry": "arcs", "transform": "fold+rotate", "imbalance": 0.1406105136700121, "narrowest": 0.22578582272896985, "widest": 0.9222233453453206, "arc": 0.5874344676395832, "border": 0.22200631177213725}]]','[[0,{"sites":3.4153,"focus":1.0397,"pieces":0.5719,"strays":-0.1076,"lightness":1.7444,"skew":0.7633,"n":7,"d":2,"k":3,"geometry":"sites","transform":"free"},0.46299541224750257,4133,"8222e02a7e3abe87",null],[1,{"sites":4.7265,"focus":1.2571,"pieces":0.6218,"strays":0.4007,"lightness":0.891,"skew":0.3808,"n":8,"d":2,"k":3,"geometry":"sites","transform":"free"},0.389482768616051,5834,"43a975c345abadb2",null],[2,{"imbalance":2.973,"gap":0.6259,"anisotropy":1.1799,"core":0.3752,"border":0.322,"n":7,"d":2,"k":2,"geometry":"separated","transform":"fold"},-0.5,406,"0085a443aa12de99",null],[3,{"sites":6.6494,"focus":1.2836,"pieces":0.8523,"strays":0.2854,"lightness":1.1286,"skew":-0.8858,"n":9,"d":2,"k":3,"geometry":"sites","transform":"free"},-0.001,4856,null,null],[4,{"sites":7.3108,"focus":0.6243,"strays":-0.007,"lightness":1.2034,"skew":0.1928,"n":6,"d":2,"k":2,"geometry":"sites","transform":"free"},0.5401617100652901,3852,"e9eae891f114082c",null],[5,{"sites":7.1651,"focus":1.0612,"pieces":0.0869,"strays":-0.3206,"lightness":0.638,"skew":0.9975,"n":8,"d":2,"k":3,"geometry":"sites","transform":"free"},0.3977272525056663,4710,"9e0d9018aa64ecef",null],[6,{"sites":7.7044,"focus":0.8533,"pieces":0.0128,"strays":0.1127,"lightness":1.6719,"skew":-0.0763,"n":6,"d":2,"k":3,"geometry":"sites","transform":"free"},0.5238090420403777,2845,"82a0c0f4826ecc81",null],[7,{"imbalance":0.4218,"narrowest":0.1773,"widest":0.9658,"arc":0.964,"border":0.222,"n":9,"d":2,"k":2,"geometry":"arcs","transform":"fold+rotate"},-0.6525496985752818,406,"e077bd698045c8e3",null]]');
CREATE TABLE kc_body (
	serial INTEGER NOT NULL, 
	json TEXT NOT NULL, 
	PRIMARY KEY (serial), 
	FOREIGN KEY(serial) REFERENCES kc_case (serial)
);
INSERT INTO "kc_body" VALUES(1,'{"format": 1, "id": "8222e02a7e3abe87", "verdict": "violation", "k": 3, "before": [[0, 7252713], [1286961, 3089892], [1557153, 5585931], [1557465, 5588622], [1557467, 5588622], [3434964, 6880809], [3686436, 0]], "after": [[1413948, 8388443], [0, 4231710], [1654185, 6120417], [1656018, 6122377], [1656019, 6122377], [1414145, 8388401], [1381991, 0]], "labels_before": [0, 1, 0, 0, 0, 0, 2], "labels_after": [0, 1, 1, 1, 1, 0, 2], "cost_before": "8624473238756", "cost_after": "18937594588329/4", "moved": 3, "strength": 0.24072455179969018, "gap_before": 0.24098528643154393, "gap_after": 0.31704508867009085, "runner_up_proven": true, "immune": false, "hit_rate": 0.5830078125, "hit_rate_random": 0.1953125, "alpha": 0.14285714285714285, "gamma": 2.1162800108643904, "geometry": "sites", "transform": "free", "breaks_refinement": true}');
INSERT INTO "kc_body" VALUES(2,'{"format": 1, "id": "0085a443aa12de99", "verdict": "consistent", "k": 2, "before": [[0, 1041222], [27378, 311493], [292851, 703287], [306774, 1011816], [1338285, 635271], [1665924, 0], [8355204, 617175]], "after": [[0, 990628], [49263, 262107], [302821, 661685], [307501, 970462], [1349732, 625085], [1696287, 0], [8388545, 584995]], "labels_before": [0, 0, 0, 0, 0, 0, 1], "labels_after": [0, 0, 0, 0, 0, 0, 1], "cost_before": "6733921769367/2", "cost_after": "20198124822881/6", "moved": 0, "strength": 0.0, "gap_before": 6.164738368557596, "gap_after": 6.166115617588297, "runner_up_proven": true, "immune": true, "hit_rate": 1.0, "hit_rate_random": 1.0, "alpha": 0.14285714285714285, "gamma": 5.314384268394059, "geometry": "separated", "transform": "fold", "breaks_refinement": false}');
INSERT INTO "kc_body" VALUES(3,'{"format": 1, "id": "43a975c345abadb2", "verdict": "violation", "k": 3, "before": [[0, 1819038], [681174, 962637], [1247922, 498264], [2006511, 6021132], [2026440, 2027454], [2026442, 2027454], [2221752, 0], [4734171, 5106153]], "after": [[1486914, 97], [1252258, 219543], [1252497, 219297], [3085515, 8388558], [0, 1391787], [1, 1391787], [1486786, 0], [4851642, 6117398]], "labels_before": [0, 0, 0, 1, 0, 0, 0, 2], "labels_after": [0, 0, 0, 1, 2, 2, 0, 1], "cost_before": "46151180989505/6", "cost_after": "8483574885697/2", "moved": 3, "strength": 0.11551437976720076, "gap_before": 0.1158620260485744, "gap_after": 0.13060063060923144, "runner_up_proven": true, "immune": false, "hit_rate": 0.458984375, "hit_rate_random": 0.1513671875, "alpha": 0.125, "gamma": 2.8344699687450956, "geometry": "sites", "transform": "free", "breaks_refinement": true}');
INSERT INTO "kc_body" VALUES(4,'{"format": 1, "id": "82a0c0f4826ecc81", "verdict": "violation", "k": 3, "before": [[0, 2441907], [730392, 0], [732732, 7059], [2786667, 1506063], [3819972, 5999253], [5811429, 3326388]], "after": [[2278020, 1142228], [0, 0], [5442, 2741], [2278177, 1142396], [6097153, 7868742], [8388413, 5447936]], "labels_before": [0, 0, 0, 0, 1, 2], "labels_after": [0, 1, 1, 0, 2, 2], "cost_before": "17282645057691/2", "cost_after": "5555105629277", "moved": 3, "strength": 0.14261270409589386, "gap_before": 0.14284130621732624, "gap_after": 0.16633405320697017, "runner_up_proven": true, "immune": false, "hit_rate": 0.6201171875, "hit_rate_random": 0.189453125, "alpha": 0.16666666666666666, "gamma": 1.7582750105177658, "geometry": "sites", "transform": "free", "breaks_refinement": true}');
INSERT INTO "kc_body" VALUES(5,'{"format": 1, "id": "9e0d9018aa64ecef", "verdict": "violation", "k": 3, "before": [[0, 229047], [2128581, 2474979], [2438592, 49530], [2439372, 48789], [2440074, 48126], [2440542, 47658], [6529224, 0], [7620171, 3444831]], "after": [[0, 2737597], [131, 2737799], [584944, 363814], [585141, 363012], [585313, 362304], [585439, 361795], [6334592, 0], [8388651, 2972867]], "labels_before": [0, 0, 0, 0, 0, 0, 1, 2], "labels_after": [1, 1, 0, 0, 0, 0, 2, 2], "cost_before": "9575109989133", "cost_after": "6528550765407", "moved": 3, "strength": 0.18159353039548573, "gap_before": 0.18181942288047676, "gap_after": 0.2218867239444463, "runner_up_proven": true, "immune": false, "hit_rate": 0.3408203125, "hit_rate_random": 0.171875, "alpha": 0.125, "gamma": 2.3520346373281082, "geometry": "sites", "transform": "free", "breaks_refinement": true}');
INSERT INTO "kc_body" VALUES(6,'{"format": 1, "id": "e077bd698045c8e3", "verdict": "consistent", "k": 2, "before": [[0, 409227], [1892865, 4038723], [2310477, 8110830], [2559882, 0], [4095936, 7488780], [4184388, 646815], [5063370, 6627972], [5511714, 2125539], [5694546, 5556447]], "after": [[72751, 0], [855721, 4004492], [615901, 8160595], [0, 69252], [1682171, 8068324], [71996, 1349], [2366529, 7828433], [213512, 237532], [2401863, 8388345]], "labels_before": [0, 0, 1, 0, 1, 0, 1, 0, 1], "labels_after": [0, 0, 1, 0, 1, 0, 1, 0, 1], "cost_before": "391849767193131/10", "cost_after": "60507022918323/4", "moved": 0, "strength": 0.0, "gap_before": 0.047222689286928514, "gap_after": 0.0890974696685278, "runner_up_proven": true, "immune": false, "hit_rate": 0.91796875, "hit_rate_random": 0.744140625, "alpha": 0.4444444444444444, "gamma": 1.250005728529578, "geometry": "arcs", "transform": "fold+rotate", "breaks_refinement": false}');
INSERT INTO "kc_body" VALUES(7,'{"format": 1, "id": "e9eae891f114082c", "verdict": "violation", "k": 2, "before": [[0, 8388627], [1268046, 0], [2587533, 4237896], [2587650, 4237740], [2588040, 4237116], [6974994, 3561090]], "after": [[0, 6247870], [6885872, 78], [3353656, 2686310], [3353688, 2686397], [3353545, 2686013], [6887110, 0]], "labels_before": [0, 1, 1, 1, 1, 1], "labels_after": [1, 0, 1, 1, 1, 0], "cost_before": "163463658075432/5", "cost_after": "71796124040967/4", "moved": 3, "strength": 0.24061082624827332, "gap_before": 0.24097860019526787, "gap_after": 0.31684784898834784, "runner_up_proven": true, "immune": false, "hit_rate": 0.6044921875, "hit_rate_random": 0.408203125, "alpha": 0.16666666666666666, "gamma": 2.115994212527672, "geometry": "sites", "transform": "free", "breaks_refinement": true}');
CREATE TABLE kc_case (
	serial INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	verdict TEXT NOT NULL, 
	n INTEGER NOT NULL, 
	d INTEGER NOT NULL, 
	k INTEGER NOT NULL, 
	moved INTEGER NOT NULL, 
	strength DOUBLE NOT NULL, 
	hit_rate DOUBLE, 
	hit_rate_random DOUBLE, 
	alpha DOUBLE, 
	gamma DOUBLE, 
	gap_before DOUBLE, 
	gap_after DOUBLE, 
	breaks_refinement BOOLEAN NOT NULL, 
	immune BOOLEAN, 
	geometry TEXT, 
	transform TEXT, 
	search_id INTEGER, 
	trial BIGINT, 
	similarity TEXT NOT NULL, 
	violation BOOLEAN NOT NULL, 
	stored DATETIME DEFAULT CURRENT_TIMESTAMP NOT NULL, 
	PRIMARY KEY (serial), 
	UNIQUE (id), 
	FOREIGN KEY(search_id) REFERENCES kc_search (id)
);
INSERT INTO "kc_case" VALUES(1,'8222e02a7e3abe87','violation',7,2,3,3,2.40724551799690184017e-01,0.5830078125,0.1953125,1.42857142857142849212e-01,2.11628001086439043731e+00,2.40985286431543932472e-01,3.17045088670090846605e-01,1,0,'sites','free',1,0,'0effaedaba6d8f2e',1,'2027-01-02 17:38:28');
INSERT INTO "kc_case" VALUES(2,'0085a443aa12de99','consistent',7,2,2,0,0.0,1.0,1.0,1.42857142857142849212e-01,5.31438426839405941848e+00,6.16473836855759582675e+00,6.16611561758829740398e+00,0,1,'separated','fold',1,2,'7ba0ce6f08200af2',0,'2027-01-02 17:38:29');
INSERT INTO "kc_case" VALUES(3,'43a975c345abadb2','violation',8,2,3,3,1.15514379767200761617e-01,0.458984375,0.1513671875,0.125,2.83446996874509560271e+00,1.15862026048574401349e-01,1.30600630609231438405e-01,1,0,'sites','free',1,1,'82cc9a0fc0377886',1,'2027-01-02 17:38:29');
INSERT INTO "kc_case" VALUES(4,'82a0c0f4826ecc81','violation',6,2,3,3,1.42612704095893855216e-01,0.6201171875,0.189453125,1.66666666666666657414e-01,1.75827501051776580176e+00,1.42841306217326241556e-01,1.66334053206970172711e-01,1,0,'sites','free',1,6,'32aeb65879e48e9f',1,'2027-01-02 17:38:29');
INSERT INTO "kc_case" VALUES(5,'9e0d9018aa64ecef','violation',8,2,3,3,1.81593530395485730499e-01,0.3408203125,0.171875,0.125,2.35203463732810824637e+00,1.81819422880476755377e-01,2.21886723944446306866e-01,1,0,'sites','free',1,5,'e9ed53ea6a480717',1,'2027-01-02 17:38:29');
INSERT INTO "kc_case" VALUES(6,'e077bd698045c8e3','consistent',9,2,2,0,0.0,0.91796875,0.744140625,4.44444444444444419772e-01,1.25000572852957803071e+00,4.72226892869285139187e-02,0.0890974696685278,0,0,'arcs','fold+rotate',1,7,'6822f057e58a4891',0,'2027-01-02 17:38:29');
INSERT INTO "kc_case" VALUES(7,'e9eae891f114082c','violation',6,2,2,3,2.40610826248273318439e-01,0.6044921875,0.408203125,1.66666666666666657414e-01,2.11599421252767205814e+00,2.40978600195267872452e-01,3.16847848988347835508e-01,1,0,'sites','free',1,4,'b1f7b1645a9d6358',1,'2027-01-02 17:38:29');
CREATE TABLE kc_repeat (
	search_id INTEGER NOT NULL, 
	case_id TEXT NOT NULL, 
	PRIMARY KEY (search_id, case_id), 
	FOREIGN KEY(search_id) REFERENCES kc_search (id), 
	FOREIGN KEY(case_id) REFERENCES kc_case (id)
);
CREATE TABLE kc_search (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	state TEXT NOT NULL, 
	seconds DOUBLE NOT NULL, 
	budget BIGINT, 
	created DATETIME DEFAULT CURRENT_TIMESTAMP NOT NULL, 
	updated DATETIME DEFAULT CURRENT_TIMESTAMP NOT NULL, 
	versions TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "kc_search" VALUES(1,'released','finished',5.31567174000883824191e-01,8,'2027-01-02 17:38:03','2027-01-02 17:38:29','{"kcsearch": "0.1.0", "python": "3.11.7", "numpy": "2.4.6", "scipy": "1.17.1", "numba": "0.68.1", "optuna": "5.1.0"}','{"n": [6, 9], "d": [2, 2], "k": [2, 3], "objective": "moved", "geometry": [], "transform": [], "fixed": {}, "sampler": "tpe", "seed": 0, "data": null}');
CREATE TABLE kcsearch_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT kcsearch_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "kcsearch_version" VALUES('0001');
CREATE INDEX kc_case_best ON kc_case (violation DESC, moved DESC, strength DESC, id DESC, verdict, search_id, n, d, k, hit_rate, alpha, gamma, immune, breaks_refinement, geometry, transform, similarity);
CREATE VIEW cases AS 
            SELECT c.id, verdict, n, d, k, moved, strength, hit_rate, hit_rate_random, alpha, gamma, gap_before,
                   gap_after, breaks_refinement, immune, geometry, transform, s.name AS search, trial, similarity,
                   stored
            FROM kc_case c LEFT JOIN kc_search s ON s.id = c.search_id;
CREATE VIEW case_json AS SELECT id, json FROM kc_case JOIN kc_body USING (serial);
CREATE VIEW findings AS 
            SELECT s.name AS search, c.id AS case_id FROM kc_case c JOIN kc_search s ON s.id = c.search_id
            UNION ALL SELECT s.name, r.case_id FROM kc_repeat r JOIN kc_search s ON s.id = r.search_id;
CREATE VIEW searches AS 
            SELECT name, state, CAST(json_extract(spec, '$.seed') AS TEXT) AS seed, budget, coalesce(trials, 0) AS trials,
                   coalesce(errors, 0) AS errors, coalesce(candidates, 0) AS candidates, score, seconds,
                   coalesce(worker_seconds, 0) AS worker_seconds, created, updated,
                   spec AS spec, versions AS versions
            FROM kc_search s LEFT JOIN (
                SELECT search_id, sum(trials) AS trials, sum(errors) AS errors, max(score) AS score,
                       CAST(sum(candidates) AS BIGINT) AS candidates, sum(worker_seconds) AS worker_seconds
                FROM kc_batch GROUP BY search_id) b ON b.search_id = s.id;
CREATE VIEW trials AS 
            SELECT s.name AS search, CAST(json_extract(t.value, '$[0]') AS BIGINT) AS number, b.number AS batch,
                   CAST(json_extract(t.value, '$[1].n') AS INTEGER) AS n, CAST(json_extract(t.value, '$[1].d') AS INTEGER) AS d, CAST(json_extract(t.value, '$[1].k') AS INTEGER) AS k,
                   CAST(json_extract(t.value, '$[1].geometry') AS TEXT) AS geometry, CAST(json_extract(t.value, '$[1].transform') AS TEXT) AS transform,
                   CAST(json_extract(t.value, '$[2]') AS DOUBLE PRECISION) AS score, CAST(json_extract(t.value, '$[3]') AS BIGINT) AS candidates,
                   CAST(json_extract(t.value, '$[4]') AS TEXT) AS case_id, CAST(json_extract(t.value, '$[5]') AS TEXT) AS error, CAST(json_extract(t.value, '$[1]') AS TEXT) AS params
            FROM kc_batch b JOIN kc_search s ON s.id = b.search_id,
                 json_each(b.trials_json) t;
COMMIT;
