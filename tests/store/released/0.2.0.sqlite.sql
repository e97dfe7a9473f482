-- Written by kcsearch 0.2.0: search -n 6:9 --trials 8 --name released, and one check. Never change this file.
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
INSERT INTO "kc_batch" VALUES(1,0,8,0,28910,0.540161843961254,2.22115543999962028465e-01,2.22849134999933085055e-01,'[[0.540161843961254, {"geometry": "sites", "transform": "free", "sites": 0.8623239489796702, "focus": 0.030414627649502535, "strays": 0.4929814751497028, "lightness": 0.6490611225800736, "skew": 0.5964164241632745}], [0.5238094856166723, {"geometry": "sites", "transform": "free", "sites": 0.9410704441989072, "focus": 0.3165782992989716, "pieces": 0.012817666923693183, "strays": 0.6126677300716891, "lightness": 0.9246279958310035, "skew": 0.46184482014869804}], [0.4629957134238338, {"geometry": "sites", "transform": "free", "sites": 0.08308529908427731, "focus": 0.5496130174340096, "pieces": 0.5719071889930565, "strays": 0.39237142533079605, "lightness": 0.9673103345679158, "skew": 0.8816635670963643}], [0.3977269002910325, {"geometry": "sites", "transform": "free", "sites": 0.8331867725112069, "focus": 0.5764856661474653, "pieces": 0.0869415703909785, "strays": 0.17942244753196068, "lightness": 0.3164906088152559, "skew": 0.9987586444684248}], [0.3890051580061794, {"geometry": "sites", "transform": "free", "sites": 0.345372469794193, "focus": 0.8213852904425233, "pieces": 0.6218163071584698, "strays": 0.9007041338250291, "lightness": 0.4653023665111712, "skew": 0.6903806444160037}], [-0.001, {"geometry": "sites", "transform": "free", "sites": 0.7300180437404366, "focus": 0.8545483667098072, "pieces": 0.8523335569416798, "strays": 0.7853995285923436, "lightness": 0.6050371808004317, "skew": 0.05709710932499479}], [-0.49833285037874336, {"geometry": "arcs", "transform": "fold+rotate", "imbalance": 0.1406105136700121, "narrowest": 0.22578582272896985, "widest": 0.9222233453453206, "arc": 0.5874344676395832, "border": 0.22200631177213725}], [-0.5, {"geometry": "separated", "transform": "fold", "imbalance": 0.9910155778759417, "gap": 0.4172694705829014, "anisotropy": 0.5899597078017339, "core": 0.14483574602199467, "border": 0.32199493866062256}]]','[[0,{"sites":3.4153,"focus":1.0397,"pieces":0.5719,"strays":-0.1076,"lightness":1.7444,"skew":0.7633,"n":7,"d":2,"k":3,"geometry":"sites","transform":"free"},0.4629957134238338,4147,"d249ff01e51ec254",null],[1,{"sites":4.7265,"focus":1.2571,"pieces":0.6218,"strays":0.4007,"lightness":0.891,"skew":0.3808,"n":8,"d":2,"k":3,"geometry":"sites","transform":"free"},0.3890051580061794,5642,"b320276bdb492700",null],[2,{"imbalance":2.973,"gap":0.6259,"anisotropy":1.1799,"core":0.3752,"border":0.322,"n":7,"d":2,"k":2,"geometry":"separated","transform":"fold"},-0.5,406,"9daf8008d77cde62",null],[3,{"sites":6.6494,"focus":1.2836,"pieces":0.8523,"strays":0.2854,"lightness":1.1286,"skew":-0.8858,"n":9,"d":2,"k":3,"geometry":"sites","transform":"free"},-0.001,6250,null,null],[4,{"sites":7.3108,"focus":0.6243,"strays":-0.007,"lightness":1.2034,"skew":0.1928,"n":6,"d":2,"k":2,"geometry":"sites","transform":"free"},0.540161843961254,3814,"dabd05c8282ba1bc",null],[5,{"sites":7.1651,"focus":1.0612,"pieces":0.0869,"strays":-0.3206,"lightness":0.638,"skew":0.9975,"n":8,"d":2,"k":3,"geometry":"sites","transform":"free"},0.3977269002910325,5517,"25a64a7f45b870d1",null],[6,{"sites":7.7044,"focus":0.8533,"pieces":0.0128,"strays":0.1127,"lightness":1.6719,"skew":-0.0763,"n":6,"d":2,"k":3,"geometry":"sites","transform":"free"},0.5238094856166723,2728,"69ccbde0961bbbaa",null],[7,{"imbalance":0.4218,"narrowest":0.1773,"widest":0.9658,"arc":0.964,"border":0.222,"n":9,"d":2,"k":2,"geometry":"arcs","transform":"fold+rotate"},-0.49833285037874336,406,"7797d2a3b960f4ea",null]]');
CREATE TABLE kc_body (
	serial INTEGER NOT NULL, 
	json TEXT NOT NULL, 
	PRIMARY KEY (serial), 
	FOREIGN KEY(serial) REFERENCES kc_case (serial)
);
INSERT INTO "kc_body" VALUES(1,'{"format": 1, "id": "d249ff01e51ec254", "verdict": "violation", "k": 3, "before": [[0, 7347990], [1112826, 3147846], [1484496, 5623917], [1484925, 5626647], [1484927, 5626647], [3407859, 6838260], [3611322, 0]], "after": [[1509355, 8388449], [0, 4258181], [1674682, 6119613], [1676623, 6121542], [1676624, 6121542], [1509035, 8387853], [1521412, 0]], "labels_before": [0, 1, 0, 0, 0, 0, 2], "labels_after": [0, 1, 1, 1, 1, 0, 2], "cost_before": "8578172362784", "cost_after": "18835865942055/4", "moved": 3, "strength": 0.24072225184882798, "gap_before": 0.24097641567784045, "gap_after": 0.31704109916954953, "runner_up_proven": true, "immune": false, "hit_rate": 0.5625, "hit_rate_random": 0.1923828125, "alpha": 0.14285714285714285, "gamma": 2.1159221009912845, "geometry": "sites", "transform": "free", "breaks_refinement": true}');
INSERT INTO "kc_body" VALUES(2,'{"format": 1, "id": "25a64a7f45b870d1", "verdict": "violation", "k": 3, "before": [[0, 3942159], [820248, 0], [4101240, 2575755], [4101357, 2575833], [4101669, 2575989], [4101942, 2576145], [5132205, 5099601], [6780384, 2070861]], "after": [[0, 4786283], [2463990, 7970974], [6109763, 1496774], [6109684, 1496708], [6109914, 1496776], [6110127, 1496717], [8387518, 0], [8388510, 950]], "labels_before": [0, 1, 2, 2, 2, 2, 2, 2], "labels_after": [0, 0, 2, 2, 2, 2, 1, 1], "cost_before": "23779780093719/2", "cost_after": "32427011216141/4", "moved": 3, "strength": 0.18154965304156362, "gap_before": 0.18181013606778262, "gap_after": 0.22182121825257572, "runner_up_proven": true, "immune": false, "hit_rate": 0.341796875, "hit_rate_random": 0.11328125, "alpha": 0.125, "gamma": 2.199424856170122, "geometry": "sites", "transform": "free", "breaks_refinement": true}');
INSERT INTO "kc_body" VALUES(3,'{"format": 1, "id": "69ccbde0961bbbaa", "verdict": "violation", "k": 3, "before": [[0, 0], [662961, 3700827], [4608006, 701883], [5956002, 3731247], [7424079, 1263405], [7424157, 1263366]], "after": [[0, 3722897], [2719047, 6319528], [7272908, 2645477], [7273244, 2645860], [8388361, 0], [8388399, 9]], "labels_before": [0, 1, 2, 2, 2, 2], "labels_after": [0, 0, 2, 2, 1, 1], "cost_before": "43977093129099/4", "cost_after": "7067854699740", "moved": 3, "strength": 0.14260870231379272, "gap_before": 0.14285758568880913, "gap_after": 0.1663286094676289, "runner_up_proven": true, "immune": false, "hit_rate": 0.6025390625, "hit_rate_random": 0.19140625, "alpha": 0.16666666666666666, "gamma": 2.058170184436944, "geometry": "sites", "transform": "free", "breaks_refinement": true}');
INSERT INTO "kc_body" VALUES(4,'{"format": 1, "id": "7797d2a3b960f4ea", "verdict": "consistent", "k": 2, "before": [[0, 7854600], [1499472, 4070352], [1535196, 0], [1666977, 8137389], [3972852, 7303179], [4338087, 1152957], [4606875, 6699576], [5074836, 2124681], [5381454, 5294757]], "after": [[1438295, 7751680], [3572348, 4421678], [6560145, 1152592], [2834860, 8388408], [1768561, 8069984], [3758101, 0], [1030340, 7599824], [3932768, 251214], [0, 6370615]], "labels_before": [0, 0, 1, 0, 0, 1, 0, 1, 0], "labels_after": [0, 0, 1, 0, 0, 1, 0, 1, 0], "cost_before": "87750523084107/2", "cost_after": "148896847081589/6", "moved": 0, "strength": 0.0, "gap_before": 0.010837984835542798, "gap_after": 0.011032913019591582, "runner_up_proven": true, "immune": false, "hit_rate": 0.6845703125, "hit_rate_random": 0.5673828125, "alpha": 0.3333333333333333, "gamma": 1.2000030605655359, "geometry": "arcs", "transform": "fold+rotate", "breaks_refinement": false}');
INSERT INTO "kc_body" VALUES(5,'{"format": 1, "id": "9daf8008d77cde62", "verdict": "consistent", "k": 2, "before": [[0, 1045200], [27456, 312663], [293943, 706017], [307983, 1015716], [1343433, 637728], [1672320, 0], [8387262, 619554]], "after": [[0, 1043478], [28178, 311039], [294251, 704591], [307957, 1014281], [1343674, 637327], [1673181, 0], [8388542, 615980]], "labels_before": [0, 0, 0, 0, 0, 0, 1], "labels_after": [0, 0, 0, 0, 0, 0, 1], "cost_before": "6785857928655/2", "cost_after": "20353428055745/6", "moved": 0, "strength": 0.0, "gap_before": 6.164578681469383, "gap_after": 6.166110921025045, "runner_up_proven": true, "immune": true, "hit_rate": 1.0, "hit_rate_random": 1.0, "alpha": 0.14285714285714285, "gamma": 5.314334599081063, "geometry": "separated", "transform": "fold", "breaks_refinement": false}');
INSERT INTO "kc_body" VALUES(6,'{"format": 1, "id": "b320276bdb492700", "verdict": "violation", "k": 3, "before": [[0, 2204046], [1134900, 1050231], [1135212, 1049919], [2287818, 2292264], [2287820, 2292264], [2375022, 0], [2578017, 6633705], [4897776, 4647279]], "after": [[1978579, 2440], [1464576, 301288], [1464575, 301287], [0, 1153138], [1, 1153138], [1982638, 0], [3563842, 8388659], [4408287, 5453655]], "labels_before": [0, 0, 0, 0, 0, 0, 1, 2], "labels_after": [0, 0, 0, 1, 1, 0, 2, 2], "cost_before": "26757217699066/3", "cost_after": "20080038780831/4", "moved": 3, "strength": 0.11168086703970831, "gap_before": 0.1120325921833098, "gap_after": 0.12572155984925804, "runner_up_proven": true, "immune": false, "hit_rate": 0.462890625, "hit_rate_random": 0.1298828125, "alpha": 0.125, "gamma": 2.6455440209390035, "geometry": "sites", "transform": "free", "breaks_refinement": true}');
INSERT INTO "kc_body" VALUES(7,'{"format": 1, "id": "dabd05c8282ba1bc", "verdict": "violation", "k": 2, "before": [[0, 8388627], [1435629, 0], [2677389, 4276155], [2677428, 4276155], [2677430, 4276155], [7090668, 3682536]], "after": [[0, 5929383], [7076115, 0], [4209085, 3406187], [4209089, 3406186], [4209090, 3406186], [7076640, 87]], "labels_before": [0, 1, 1, 1, 1, 1], "labels_after": [1, 0, 1, 1, 1, 0], "cost_before": "164510683641268/5", "cost_after": "18062207549428", "moved": 3, "strength": 0.24069416811466504, "gap_before": 0.24098336019578334, "gap_after": 0.3169923870030449, "runner_up_proven": true, "immune": false, "hit_rate": 0.6142578125, "hit_rate_random": 0.33984375, "alpha": 0.16666666666666666, "gamma": 2.1162098531751057, "geometry": "sites", "transform": "free", "breaks_refinement": true}');
INSERT INTO "kc_body" VALUES(8,'{"format": 1, "id": "6ad410186d252a85", "verdict": "invalid", "k": 2, "before": [[1], [2], [15], [17]], "after": [[1], [3], [15], [17]], "labels_before": [0, 0, 1, 1], "labels_after": [0, 0, 1, 1], "cost_before": "5/2", "cost_after": "4", "moved": 0, "strength": 0.0, "scale": "1/10", "gap_before": 47.8, "gap_after": 27.666666666666668, "runner_up_proven": true, "hit_rate": 1.0, "hit_rate_random": 1.0, "alpha": 0.5, "gamma": 13.5, "note": "not a \u0393-transform: points 0 and 1 (from 0) share a cluster, but their distance grows by 0.1, from 0.1 to 0.2", "breaks_refinement": false}');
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
INSERT INTO "kc_case" VALUES(1,'d249ff01e51ec254','violation',7,2,3,3,2.40722251848827978326e-01,0.5625,0.1923828125,1.42857142857142849212e-01,2.11592210099128452682e+00,2.40976415677840449802e-01,3.17041099169549533964e-01,1,0,'sites','free',1,0,'41688117ce4e7021',1,'2027-01-04 20:36:53');
INSERT INTO "kc_case" VALUES(2,'25a64a7f45b870d1','violation',8,2,3,3,1.81549653041563618938e-01,0.341796875,0.11328125,0.125,2.19942485617012195575e+00,1.81810136067782623925e-01,2.21821218252575724783e-01,1,0,'sites','free',1,5,'1d7975af219d3bbc',1,'2027-01-04 20:36:53');
INSERT INTO "kc_case" VALUES(3,'69ccbde0961bbbaa','violation',6,2,3,3,1.42608702313792717886e-01,0.6025390625,0.19140625,1.66666666666666657414e-01,2.05817018443694399465e+00,1.42857585688809129997e-01,1.66328609467628896201e-01,1,0,'sites','free',1,6,'52867e01b4e9ac98',1,'2027-01-04 20:36:53');
INSERT INTO "kc_case" VALUES(4,'7797d2a3b960f4ea','consistent',9,2,2,0,0.0,0.6845703125,0.5673828125,3.33333333333333314829e-01,1.20000306056553585065e+00,1.08379848355427983036e-02,1.1032913019591581924e-02,0,0,'arcs','fold+rotate',1,7,'ac500e11b2ab0118',0,'2027-01-04 20:36:53');
INSERT INTO "kc_case" VALUES(5,'9daf8008d77cde62','consistent',7,2,2,0,0.0,1.0,1.0,1.42857142857142849212e-01,5.3143345990810626489e+00,6.16457868146938281483e+00,6.16611092102504532164e+00,0,1,'separated','fold',1,2,'ac4569f25258d713',0,'2027-01-04 20:36:53');
INSERT INTO "kc_case" VALUES(6,'b320276bdb492700','violation',8,2,3,3,1.11680867039708309196e-01,0.462890625,0.1298828125,0.125,2.64554402093900353776e+00,1.12032592183309798183e-01,1.25721559849258035512e-01,1,0,'sites','free',1,1,'855f1fc14393aa30',1,'2027-01-04 20:36:53');
INSERT INTO "kc_case" VALUES(7,'dabd05c8282ba1bc','violation',6,2,2,3,2.40694168114665041358e-01,0.6142578125,0.33984375,1.66666666666666657414e-01,2.11620985317510568179e+00,2.4098336019578334155e-01,3.16992387003044884252e-01,1,0,'sites','free',1,4,'530bcbf6646b85bf',1,'2027-01-04 20:36:53');
INSERT INTO "kc_case" VALUES(8,'6ad410186d252a85','invalid',4,1,2,0,0.0,1.0,1.0,0.5,13.5,47.8,2.76666666666666678504e+01,0,NULL,NULL,NULL,NULL,NULL,'d02395469eca79f8',0,'2027-01-04 20:36:54');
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
INSERT INTO "kc_search" VALUES(1,'released','finished',2.2528506200001174875e-01,8,'2027-01-04 20:36:52','2027-01-04 20:36:53','{"kcsearch": "0.2.0", "python": "3.11.7", "numpy": "2.4.6", "scipy": "1.17.1", "numba": "0.68.1", "optuna": "5.1.0"}','{"n": [6, 9], "d": [2, 2], "k": [2, 3], "objective": "moved", "geometry": [], "transform": [], "fixed": {}, "sampler": "tpe", "seed": 0, "data": null}');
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
